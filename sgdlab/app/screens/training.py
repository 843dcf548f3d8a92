"""Network page: the settings, and a run while it trains."""

from collections.abc import Callable
from time import monotonic
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from sgdlab.app import warm_up, widgets
from sgdlab.app.glossary import HELP
from sgdlab.app.jobs import LONG, Job
from sgdlab.app.results import Results
from sgdlab.app.waiting import result_of, show_progress
from sgdlab.app.widgets import SHARED
from sgdlab.app.workspace import Workspace
from sgdlab.charts.dependence import dependence_chart
from sgdlab.charts.network import diagram, learning_curves
from sgdlab.charts.style import COLOURS
from sgdlab.models.evidence import Fit
from sgdlab.models.explanations import partial_dependence
from sgdlab.models.network_run import NetworkRun
from sgdlab.models.summaries import accuracy
from sgdlab.training.history import Callback

METHODS = {"auto": "Automatic", "sgd": "Plain SGD", "momentum": "Momentum", "adam": "Adam"}
MOST_UNITS = 1024


def controls(results: Results) -> None:
    """Choose the size and press Train."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = (
            "How many sigmoid units this hidden layer has. More can follow finer patterns, and train slower."
        )
        options: dict[str, Any] = {
            "m": st.number_input(
                "First layer, m", 1, MOST_UNITS, 64, help=help, key="m", width=150, **SHARED
            ),
            "k": st.number_input(
                "Second layer, k", 1, MOST_UNITS, 32, help=help, key="k", width=150, **SHARED
            ),
        }
        busy = any(results.models[name].running for name in results.networks)
        train = st.button("Train", type="primary", disabled=busy, width=110)
        with st.popover("Training settings", icon=":material/tune:"):
            st.caption("Whatever you leave on auto is chosen by validation.")
            penalty = "The penalty on large weights. More is smoother. Not comparable with the linear λ."
            options |= {
                "method": st.selectbox(
                    "Method",
                    METHODS,
                    format_func=METHODS.__getitem__,
                    help=HELP["Methods"],
                    key="optimiser",
                    **SHARED,
                ),
                "step_size": widgets.automatic_number("Step size", "net_step", 1e-12, 1e3),
                "epochs": widgets.automatic_number("Epochs", "net_epochs", 1, 100_000),
                "batch_size": widgets.automatic_number("Batch size", "net_batch", 1, 100_000),
                "reg_weight": widgets.automatic_number("Penalty λ", "net_penalty", 0.0, 1e3, penalty),
                "random_state": st.number_input(
                    "Seed", 0, 2**32 - 1, help="For the first weights.", key="net_seed", **SHARED
                ),
            }
    if train and not busy:
        start_run(results, {name: value for name, value in options.items() if value != "auto"})
        st.rerun()


def invitation(results: Results) -> None:
    """Before the first run: what there is to beat."""
    if linear := result_of(results.model("Ridge", "ridge"), "linear"):
        widgets.lead(
            f"The linear model {accuracy(linear.model)} Press Train to see whether a network does better."
        )
        st.caption(
            "A network can follow curves and interactions. A curve in the residuals below is a sign that it will help."
        )
        widgets.error_charts(results.dataset, linear)


def start_run(results: Results, options: dict[str, Any]) -> None:
    results.networks_started += 1
    run = NetworkRun(f"Network {results.networks_started} ({options['m']}×{options['k']})", options)
    dataset = results.dataset

    def work(callback: Callback) -> Fit:
        warm_up.compile_kind("network")
        return run.train(dataset, callback)

    results.add_model(run.name, Job(work, LONG).start())
    results.networks[run.name] = run
    st.session_state["shown_run"] = run.name


def live(workspace: Workspace, name: str) -> None:
    # A crowd that only waits should not take the cores from those who train or read.
    is_far_off = workspace.results.models[name].is_far_off
    st.fragment(_live, run_every=2 if is_far_off else 0.5)(workspace, name, is_far_off)


def _live(workspace: Workspace, name: str, was_far_off: bool) -> None:
    results = workspace.results
    if name in results.networks:
        show_progress(results.models[name], "network")
        if was_far_off and not results.models[name].is_far_off:
            st.rerun()
        pictures(results, results.networks[name])


def pictures(results: Results, run: NetworkRun) -> None:
    """The learning curves, the diagram and, for one or two columns, the fitted shape."""
    if run.snapshot is None:
        return
    dataset, probe, (history, weights) = results.dataset, results.probe, run.snapshot
    columns, target = len(dataset.preparation.encoders), dataset.target
    grid = st.grid(3 if columns <= 2 else 2, min_column_width=320)

    def show(title: str, term: str | None, every_seconds: float, draw: Callable[[], go.Figure]) -> None:
        # Streamlit blanks a chart to change it, so a live one is held still between updates.
        moment = monotonic() // every_seconds if results.models[run.name].running else run.fit
        with grid.container():
            widgets.label(title, term)
            widgets.chart(results.remember(title, (run, moment), draw), title)

    def shape() -> go.Figure:
        fitted = partial_dependence(lambda X: target.to_units(weights.predict(X)), probe, [*range(columns)])
        return dependence_chart(fitted, target.name, COLOURS["network"], len(dataset.y))

    show(
        "Error while training",
        "Validation RMSE",
        1,
        lambda: learning_curves(history, run.linear_loss, target.fitted_name),
    )
    if columns <= 2:
        show("The fit over the data", None, 1, shape)
    show(
        "Weights: blue is positive, orange negative",
        None,
        3,
        lambda: diagram(weights, dataset.feature_names, probe.X.std(axis=0)),
    )
    if np.count_nonzero(weights.coefs[2]) == 1 < len(weights.coefs[2]):
        st.caption(
            "No network beat the linear fit in validation, so one unit of each layer carries that line."
        )
