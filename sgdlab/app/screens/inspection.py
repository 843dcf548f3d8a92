"""Network page: the verdict on a finished run, what it learned, and how it compares with others."""

import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.results import Results
from sgdlab.app.text import literal
from sgdlab.app.waiting import result_of
from sgdlab.app.workspace import Workspace
from sgdlab.charts import style
from sgdlab.charts.bars import bars
from sgdlab.charts.dependence import dependence_chart
from sgdlab.charts.network import size_heat_map
from sgdlab.models.evidence import Fit
from sgdlab.models.explanations import column_importance, partial_dependence
from sgdlab.models.network_run import NetworkRun
from sgdlab.models.summaries import describe, verdict
from sgdlab.network.sweep import size_sweep
from sgdlab.phrases import shortened

COLOUR = style.COLOURS["network"]
MOST_PILLS = 12


def shown_run(results: Results) -> NetworkRun | None:
    """The run that is training, or else the one last chosen."""
    runs = results.networks
    running = [name for name in runs if results.models[name].running]
    name = running[0] if running else st.session_state.get("shown_run", "")
    return runs.get(name) or next(reversed(runs.values()), None)


def outcome(results: Results, run: NetworkRun) -> None:
    assert run.fit is not None and run.linear is not None
    widgets.lead(verdict(results.dataset, run.fit, run.linear))
    with st.container(horizontal=True, vertical_alignment="center"):
        ending = "Stopped early, keeping the best weights so far." if run.stopped else ""
        st.caption(literal(f"{describe(run.fit.model)}. {ending}"), width="stretch")
        if st.button("Continue", icon=":material/play_arrow:", help="Train on from these weights."):
            results.models[run.name].restart()
            st.rerun()
    for finding in run.findings:
        st.warning(f"**{finding.kind.capitalize()}.** {literal(finding.advice)}", icon=":material/lightbulb:")


def learned(workspace: Workspace, fit: Fit) -> None:
    results = workspace.results
    dataset = results.dataset
    importance = result_of(
        results.run("importance", fit, lambda _: column_importance(dataset, fit.model)), "importance"
    )
    if importance is None:
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        widgets.label("Which columns matter", "Importance")
        widgets.chart(bars(importance, "Rise in RMSE when shuffled", COLOUR), "importance")
    with right:
        widgets.label("How the prediction changes", "Partial dependence")
        results.remember("inspected", fit, lambda: fit)
        _dependence(workspace)


@st.fragment
def _dependence(workspace: Workspace) -> None:
    results = workspace.results
    dataset, fit, ranked = (
        results.dataset,
        results.recall("inspected"),
        list(results.recall("importance").index),
    )
    key = f"along-{workspace.revision}"
    if len(ranked) <= MOST_PILLS and len(set(map(_pill, ranked))) == len(ranked):  # pills go by their labels
        first = st.pills("With", ranked, default=ranked[0], required=True, format_func=_pill, key=key)
    else:
        first = st.selectbox("With", ranked, key=key, width=320)
    second = st.selectbox("And", ranked, None, placeholder="No second column", key=f"and-{key}", width=320)
    columns = [
        dataset.preparation.column_names.index(name)
        for name in dict.fromkeys([first, second])
        if name is not None
    ]
    dependence = partial_dependence(fit.model.predict_matrix, results.probe, columns)
    widgets.chart(dependence_chart(dependence, dataset.target.name, COLOUR, len(dataset.y)), "dependence")


def _pill(name: str) -> str:
    return literal(shortened(name, 24))


def runs(results: Results, shown: NetworkRun) -> None:
    fits = {name: run.fit for name, run in results.networks.items() if run.fit is not None}
    rows = {}
    for name, fit in ({"Linear model (ridge)": shown.linear} | fits).items():
        assert fit is not None
        scores = fit.model.scores
        rows[name] = {f"{part.title()} RMSE": found.rmse for part, found in scores.items()}
        rows[name] |= {"Seconds to fit": round(fit.seconds, 3), "Settings": describe(fit.model)}  # type: ignore[dict-item]
    widgets.table(pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="Run")))
    if len(fits) > 1:
        chosen = st.selectbox("Show run", list(fits), list(fits).index(shown.name), width=260)
        if chosen != shown.name:
            st.session_state["shown_run"] = chosen
            st.rerun()


def sizes(results: Results) -> None:
    dataset = results.dataset
    if not results.holds("size sweep") and not st.button("Try 16 sizes", help="Short runs over m and k."):
        return
    job = results.run(
        "size sweep",
        None,
        lambda callback: size_sweep(dataset.X, dataset.y, dataset.folds, callback=callback),
        long=True,
    )
    if sweep := result_of(job, "size-sweep"):
        widgets.chart(size_heat_map(sweep, dataset.target.fitted_name), "sizes")
        st.caption(
            f"Short runs on {sweep.rows:,} training rows. Lighter is better; small differences are noise."
        )
        if pd.isna(sweep.validation_rmse).any() and st.button("Run the sweep again"):
            job.restart()
            st.rerun()


def snippet(workspace: Workspace, run: NetworkRun) -> None:
    assert run.fit is not None
    widgets.python_snippet(workspace.snippets.model(run.fit), run.repeatable)
