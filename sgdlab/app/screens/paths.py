"""Paths page: the penalty, the chart with its λ slider, and what the path says of the features."""

from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.glossary import HELP
from sgdlab.app.navigation import page_named
from sgdlab.app.results import Results
from sgdlab.app.text import literal
from sgdlab.app.waiting import result_of
from sgdlab.app.widgets import SHARED
from sgdlab.app.workspace import Workspace
from sgdlab.charts.paths import Validation, freedom_chart, marked_at, path_chart
from sgdlab.charts.style import COLOURS
from sgdlab.linear.path import RegularizationPath
from sgdlab.linear.sgd import SGDLinearRegression
from sgdlab.models.fitting import dataset_path, path_cv
from sgdlab.models.model import KINDS
from sgdlab.phrases import counted, number
from sgdlab.tables.dataset import Dataset
from sgdlab.training.history import Callback, Progress

SGD_DOTS = 6
SGD_DOTS_BY_DEFAULT = 2_000_000  # cells


def choose_penalty(dataset: Dataset) -> tuple[float, bool]:
    """The l1_ratio, and whether to draw SGD's fits."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        kind = st.segmented_control(
            "Penalty",
            ["ridge", "lasso", "elastic_net"],
            default="ridge",
            required=True,
            format_func=KINDS.__getitem__,
            help=HELP["Penalty"],
            key="penalty",
            **SHARED,
        )
        if kind == "ridge":
            help = "Runs SGD at a few values of λ. Its coefficients are the orange dots on the exact paths."
            small = len(dataset.y) * len(dataset.feature_names) < SGD_DOTS_BY_DEFAULT
            return 0.0, st.toggle(
                "Show SGD's fits as dots", small, help=help, key=f"dots{'' if small else '_large'}", **SHARED
            )
        if kind == "lasso":
            return 1.0, False
        help = "The lasso's share of the penalty: near 0 is ridge, near 1 is lasso."
        return st.slider("Mix", 0.05, 0.95, 0.5, 0.05, help=help, key="mix", width=280, **SHARED), False


def finished_path(results: Results, l1_ratio: float) -> RegularizationPath | None:
    dataset = results.dataset
    return result_of(
        results.run("path", l1_ratio, lambda callback: dataset_path(dataset, l1_ratio, callback)), "path"
    )


def outcome(dataset: Dataset, path: RegularizationPath) -> None:
    errors, _, _, best, simple = Validation.of(path)
    error = number(errors[best], 4)
    opening = {
        None: f"λ = {number(path.reg_weights[best])} predicts best, with a validation RMSE of {error}.",
        "smallest": f"No penalty is needed: the smallest λ predicts best, with a validation RMSE of {error}.",
        "largest": f"The features do not help: the largest λ predicts best, with a validation RMSE of {error}.",
    }[path.best_at_end]
    simpler = f" A simpler model at λ = {number(path.reg_weights[simple])} is within noise of it"
    if path.l1_ratio:
        features = counted(len(dataset.feature_names), "feature")
        simpler += f" and keeps {np.count_nonzero(path.coefs[simple]):,} of {features}"
    widgets.lead(opening + (f"{simpler}." if simple != best else ""))


def explore(workspace: Workspace, path: RegularizationPath, with_dots: bool) -> None:
    results = workspace.results
    dataset, dots = results.dataset, None
    if with_dots:
        dots = result_of(
            results.run("dots", None, lambda callback: _sgd_fits(dataset, path, callback)), "dots"
        )
    settings = (path.l1_ratio, dots is None)
    results.remember(
        "path chart", settings, lambda: path_chart(path, dataset.feature_names, COLOURS[_kind(path)], dots)
    )
    shown = workspace.setup, workspace.revision, path.l1_ratio
    if st.session_state.get("slider_path", shown) != shown:
        # Another path has other values of λ, so the slider starts again from the best.
        st.session_state.pop("lambda", None)
    st.session_state["slider_path"] = shown
    _slider_and_chart(workspace)
    method = (
        "leave-one-out"
        if path_cv(dataset, path.l1_ratio) == "auto"
        else f"{len(dataset.folds.validated)}-fold"
    )
    st.caption(
        f"Validation is {method}, within the training rows; the band is one standard error. “1 SE” is the "
        "strongest penalty whose error is within one standard error of the best."
    )


@st.fragment
def _slider_and_chart(workspace: Workspace) -> None:
    results = workspace.results
    path: RegularizationPath = results.recall("path")
    labels = [number(reg_weight) for reg_weight in path.reg_weights]
    errors, _, _, best, _ = Validation.of(path)
    at = st.select_slider("λ", range(len(labels)), best, labels.__getitem__, "lambda", HELP["λ"], **SHARED)
    reg_weight = float(path.reg_weights[at])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Validation RMSE **{number(errors[at], 4)}** · "
            f"**{np.count_nonzero(path.coefs[at]):,}** features in use · "
            f"**{path.degrees_of_freedom[at]:.1f}** degrees of freedom",
            help=HELP["Degrees of freedom"],
            width="stretch",
        )
        if st.button("Keep as a model", icon=":material/bookmark_add:"):
            kind = _kind(path)
            mix = {"l1_ratio": path.l1_ratio} if kind == "elastic_net" else {}
            name = KINDS[kind] + (f" {path.l1_ratio:g}" if mix else "") + f", λ = {labels[at]}"
            results.model(name, kind, reg_weight=reg_weight, **mix)
            st.toast(f"“{literal(name)}” is now on the Predict page.", icon=":material/check:")
        help = (
            "Compare races SGD on the ridge loss, so only a ridge λ means the same there."
            if path.l1_ratio
            else None
        )
        if st.button("Use in Compare", icon=":material/timeline:", disabled=path.l1_ratio > 0, help=help):
            st.session_state["carried_reg_weight"] = reg_weight
            st.switch_page(page_named("compare"))
    widgets.chart(marked_at(results.recall("path chart"), reg_weight), "paths")


def features(dataset: Dataset, path: RegularizationPath) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.label("How flexible the model is", "Degrees of freedom")
        widgets.chart(freedom_chart(path, COLOURS[_kind(path)]), "freedom")
    with right:
        names = pd.Index(dataset.feature_names, name="Feature")
        table = pd.DataFrame({"Effect per unit, at the best λ": path.coefs[Validation.of(path).best]}, names)
        if path.l1_ratio:
            widgets.label("The order in which features enter")
            table.insert(0, "Enters at λ", path.reg_weights[(path.coefs != 0).argmax(axis=0)])
            table = table.iloc[path.entry_order]
        else:
            widgets.label("Ridge keeps every feature; choose the lasso to see them enter in turn")
        widgets.table(table, height=min(320, 38 + 35 * len(table)))


def snippet(workspace: Workspace, path: RegularizationPath) -> None:
    leave_one_out = path_cv(workspace.results.dataset, path.l1_ratio) == "auto"
    widgets.python_snippet(workspace.snippets.path(path.l1_ratio, leave_one_out))


def _kind(path: RegularizationPath) -> str:
    return {0.0: "ridge", 1.0: "lasso"}.get(path.l1_ratio, "elastic_net")


def _sgd_fits(dataset: Dataset, path: RegularizationPath, callback: Callback) -> dict[float, np.ndarray]:
    fits: dict[float, np.ndarray] = {}

    def report(progress: Progress) -> bool | None:
        return callback(Progress((len(fits) + progress.fraction) / SGD_DOTS, "Running SGD along the path"))

    for position in np.linspace(0.25, 0.95, SGD_DOTS) * len(path.reg_weights):
        reg_weight = float(path.reg_weights[int(position)])
        sgd = SGDLinearRegression(reg_weight=reg_weight).fit(dataset.X, dataset.y, callback=report)
        if sgd.history_.outcome == "stopped":
            raise CancelledError
        fits[reg_weight] = sgd.coef_
    return fits
