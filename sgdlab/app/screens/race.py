"""Compare page: the settings of the race, its outcome, and the views of the descent."""

import plotly.graph_objects as go
import streamlit as st

from sgdlab.app import warm_up, widgets
from sgdlab.app.glossary import HELP
from sgdlab.app.jobs import Job
from sgdlab.app.results import Results
from sgdlab.app.text import literal
from sgdlab.app.waiting import result_of
from sgdlab.app.widgets import SHARED
from sgdlab.app.workspace import Workspace
from sgdlab.charts import descent
from sgdlab.charts.bars import coefficient_bars
from sgdlab.charts.style import COLOURS
from sgdlab.linear.sweep import step_sweep
from sgdlab.models.evidence import Fit
from sgdlab.models.fitting import sgd_fit
from sgdlab.models.race import EXACT, METHODS, Race, RaceSettings, Run, run_race
from sgdlab.phrases import number
from sgdlab.training.history import Callback

LONG_RACE = 2e9  # cells × epochs


def choose_settings() -> RaceSettings:
    if "carried_reg_weight" in st.session_state:
        st.session_state["reg_weight"] = st.session_state.pop("carried_reg_weight")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        methods = st.pills(
            "Methods",
            list(METHODS),
            selection_mode="multi",
            default=["sgd", "plain"],
            format_func=METHODS.__getitem__,
            help=HELP["Methods"],
            key="methods",
            wrap=True,
            **SHARED,
        )
        reg_weight = st.number_input(
            "Ridge penalty λ",
            0.0,
            1e12,
            step=0.01,
            format="%.4g",
            help=HELP["λ"],
            key="reg_weight",
            width=170,
            **SHARED,
        )
        with st.popover("SGD settings", icon=":material/tune:"):
            st.caption("For plain SGD, momentum and Adam. Self-tuning SGD sets these itself.")
            step_size = widgets.automatic_number("Step size", "step", 1e-30, 1e6)
            epochs = widgets.automatic_number("Epochs", "epochs", 1, 10_000)
            batch_size = st.number_input(
                "Batch size", 1, 10**7, 128, help=HELP["Batch size"], key="batch", **SHARED
            )
            decay = st.toggle("Decay the step to zero", key="decay", **SHARED)
            help = "Report the mean of the weights along the way, which cancels much of the noise."
            average = st.toggle("Average the iterates", help=help, key="average", **SHARED)
            standardize = st.toggle(
                "Standardise (all methods)", True, help=HELP["Standardise"], key="scale", **SHARED
            )
    chosen = tuple(method for method in METHODS if method in methods) or ("sgd",)
    schedule = "decay" if decay else "constant"
    return RaceSettings(chosen, reg_weight, standardize, step_size, epochs, batch_size, schedule, average)


def finished_race(results: Results, settings: RaceSettings) -> Race | None:
    dataset = results.dataset

    def work(callback: Callback) -> Race:
        warm_up.compile_kind("sgd")
        race = run_race(dataset, settings, callback)
        _offer_models(results, race)
        return race

    epochs = settings.epochs if isinstance(settings.epochs, int) else 30
    steps_cost = len(dataset.y) * (len(dataset.feature_names) + 100 / settings.batch_size)
    return result_of(results.run("race", settings, work, long=epochs * steps_cost > LONG_RACE), "race")


def outcome(workspace: Workspace, race: Race) -> None:
    widgets.lead(" ".join(run.summary for run in race.runs[:2]))
    left, right = st.columns([6, 5], gap="medium")
    with left:
        _race_chart(workspace)
    with right:
        widgets.table(race.table())
        by_advice: dict[str, list[Run]] = {}
        for run in race.runs:
            if run.diagnosis.verdict != "exact":
                by_advice.setdefault(run.diagnosis.advice, []).append(run)
        for advice, runs in by_advice.items():
            show = st.error if runs[0].diverged else st.info
            show(f"**{', '.join(run.name for run in runs)}.** {literal(advice)}")


@st.fragment
def _race_chart(workspace: Workspace) -> None:
    race: Race = workspace.results.recall("race")
    by_time = st.toggle("By time, not epochs", key="by_time", **SHARED)
    chart = workspace.results.remember(
        ("race chart", by_time), race.settings, lambda: descent.race_chart(race, by_time)
    )
    widgets.chart(chart, "race")


def coefficients(workspace: Workspace, race: Race) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _coefficient_chart(workspace)
    with right:
        widgets.label("Effect per unit of the feature")
        widgets.table(race.coefficients(standardised=False).rename_axis("Feature"), digits=6)


@st.fragment
def _coefficient_chart(workspace: Workspace) -> None:
    race: Race = workspace.results.recall("race")
    standardised = st.toggle("Standardised", True, help=HELP["Standardised"], key="standardised", **SHARED)

    def draw() -> go.Figure:
        colours = {EXACT: COLOURS[race.exact.model.kind]} | {
            run.name: COLOURS[run.method] for run in race.runs
        }
        importance = race.coefficients(True)[EXACT].abs().to_numpy()
        title = f"Effect per {'standard deviation' if standardised else 'unit'}"
        return coefficient_bars(race.coefficients(standardised), colours, importance, title)

    widgets.chart(workspace.results.remember(("bars", standardised), race.settings, draw), "coefficients")


def tracks(results: Results, race: Race) -> None:
    def draw() -> go.Figure:
        return descent.contour_chart(race, race.landscape.plane([run.estimator.track_ for run in race.runs]))

    st.caption(
        "The rings are the exact loss on a plane through its minimum. A long, narrow valley slows plain SGD."
    )
    widgets.chart(results.remember("tracks", race.settings, draw), "tracks")


def step_sizes(results: Results, race: Race) -> None:
    dataset, settings = results.dataset, race.settings
    left, right = st.columns([2, 3], gap="medium")
    with left:
        widgets.label("The step against its stability limit", "Step size")
        if any(run.step_limit is not None for run in race.runs):
            widgets.chart(descent.step_limit_chart(race), "step-limit")
        else:
            st.caption("Add plain SGD or momentum to the race. The other methods rescale their steps.")
        st.caption(
            f"The loss curves {number(race.landscape.condition_number)} times as sharply in its steepest direction "
            "as in its flattest. The steepest limits the step; the flattest decides how many steps are needed."
        )
    with right:
        widgets.label("Plain SGD at other step and batch sizes", "Batch size")
        job = results.run(
            "step sweep",
            (settings.reg_weight, settings.standardize),
            lambda callback: step_sweep(
                dataset.X, dataset.y, settings.reg_weight, standardize=settings.standardize, callback=callback
            ),
        )
        if sweep := result_of(job, "step-sweep"):
            widgets.chart(descent.sweep_chart(sweep), "step-sweep")
            st.caption(
                f"Each mark is a real run of {sweep.epochs:,} epochs on {sweep.rows:,} of the training rows."
            )


def snippet(workspace: Workspace, race: Race) -> None:
    settings = race.settings
    runs = {run.method: settings.options(run.method) for run in race.runs if not run.diverged}
    widgets.python_snippet(workspace.snippets.compare(settings.reg_weight, settings.standardize, runs))


def _offer_models(results: Results, race: Race) -> None:
    """Put the race's models on the Predict page, which validates them when it is opened."""
    dataset, settings, exact = results.dataset, race.settings, race.exact

    def validation(run: Run) -> Job[Fit]:
        return Job(lambda _: sgd_fit(dataset, run.estimator, settings.options(run.method), run.seconds))

    if not settings.reg_weight:
        results.add_model("Least squares", Job(lambda _: exact))
    elif settings.standardize:
        results.add_model(f"Ridge, λ = {number(settings.reg_weight)}", Job(lambda _: exact))
    for run in race.runs:
        if not run.diverged:
            results.add_model(f"{run.name} (Compare)", validation(run))
