"""Predict page: all models side by side, and the choice of one to use."""

from dataclasses import dataclass
from time import monotonic

import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.memory import Upload
from sgdlab.app.results import Results
from sgdlab.app.screens.training import start_run
from sgdlab.app.text import literal
from sgdlab.app.waiting import poll, result_of
from sgdlab.app.workspace import Workspace
from sgdlab.charts import style
from sgdlab.charts.bars import bars
from sgdlab.models.evidence import Fit
from sgdlab.models.file import from_bytes
from sgdlab.models.fitting import fit_dataset
from sgdlab.models.leaderboard import leaderboard, recommended
from sgdlab.models.model import KINDS, Model
from sgdlab.models.new_rows import with_formats
from sgdlab.models.summaries import accuracy, describe
from sgdlab.phrases import counted, quoted
from sgdlab.tables.dataset import prepare_setup
from sgdlab.training.history import Callback

LINEAR_KINDS = [kind for kind in KINDS if kind != "network"]


@dataclass(frozen=True, eq=False)
class Choice:
    """The model in use. One opened from a file has no fit on this table."""

    name: str
    model: Model
    fit: Fit | None = None
    all_rows: bool = False


def ranking(results: Results) -> pd.DataFrame | None:
    results.model("Ridge", "ridge")
    jobs = {name: job.start() for name, job in list(results.models.items())}
    top = st.container()
    if not results.networks or any(KINDS[kind] not in jobs for kind in LINEAR_KINDS):
        help = "Least squares, ridge, lasso, elastic net, SGD and the network, each with its defaults."
        if st.button("Fit the standard set", type="primary", help=help):
            for kind in LINEAR_KINDS:
                results.model(KINDS[kind], kind)
            if not results.networks:
                start_run(results, {"m": 64, "k": 32})
            st.rerun()
    deadline = monotonic() + 0.3
    if unfinished := [name for name, job in jobs.items() if not job.wait(deadline - monotonic())]:
        st.caption(literal(f"Fitting: {', '.join(unfinished)}"))
        poll(jobs[unfinished[0]], "models")
    for name, job in jobs.items():
        if name not in unfinished and job.error is not None:
            with st.expander(literal(f"{name} was not fitted"), icon=":material/error:"):
                result_of(job, f"model-{name}")

    fits = {name: job.result for name, job in jobs.items() if job.result is not None}
    if not fits:
        return None
    board = results.remember("leaderboard", fits, lambda: leaderboard(results.dataset, fits))
    with top:
        _show_board(board, fits)
    return board


def _show_board(board: pd.DataFrame, fits: dict[str, Fit]) -> None:
    best = recommended(board)
    opening = (
        f"{best} validates best of {len(fits)} models. It"
        if len(fits) > 1
        else f"{best}, the only model so far,"
    )
    widgets.lead(f"{opening} {accuracy(fits[best].model)}")
    left, right = st.columns([1, 2], gap="medium")
    with left:
        colours = [_colour(fits[name]) if name in fits else style.GREY for name in board.index]
        widgets.chart(bars(board["Validation RMSE"], "Validation RMSE", colours, "models"), "ranking")
    with right:
        widgets.table(board, height="content")
        st.caption("Ranked on validation rows within the training set, so the test scores stay honest.")


def opened_model(workspace: Workspace) -> Choice | None:
    """A model from a file takes the page over, since the loaded table's models have nothing to do with it."""
    if workspace.opened_model is None:
        return None
    name, model = workspace.opened_model
    st.title("Predict with a saved model", anchor=False)
    st.caption(literal(f"{name} · {describe(model)} · fitted on {counted(model.training_rows, 'row')}"))
    widgets.lead(f"This model {accuracy(model)}")
    if st.button("Close this model", icon=":material/close:"):
        workspace.opened_model = None
        st.rerun()
    return Choice(name, model)


def choose_model(workspace: Workspace, board: pd.DataFrame | None) -> Choice | None:
    results = workspace.results
    fits = {name: job.result for name, job in list(results.models.items())}
    names = [] if board is None else [name for name in board.index if name in fits]
    st.header("Use a model", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # The box follows the recommendation until the user picks a model.
        picked = st.session_state.get("picked_model")
        shown = names.index(picked) if picked in names else 0
        name = st.selectbox("Model", names, shown, width=320)
        if names and name != names[shown]:
            st.session_state["picked_model"] = name
            st.rerun()
        help = "Fits the same model again on the training and test rows together, leaving none to test on."
        can_refit = bool(names) and len(results.dataset.split.test) > 0
        all_rows = can_refit and st.toggle("Refit on all rows", help=help, key="all_rows", **widgets.SHARED)
        with st.popover("Open a saved model", icon=":material/folder_open:"):
            widgets.uploader("Model file", "model-file", lambda upload: _open(workspace, upload))
    fit = fits.get(name)
    if fit is None or (used := _refitted(workspace, fit) if all_rows else fit) is None:
        return None

    def choice() -> Choice:
        model = with_formats(used.model, workspace.table.options) if workspace.table else used.model
        return Choice(name, model, fit, all_rows)

    return results.remember("choice", (name, used), choice)


def _open(workspace: Workspace, upload: Upload) -> None:
    workspace.opened_model = upload.name, from_bytes(upload.data)


def _refitted(workspace: Workspace, fit: Fit) -> Fit | None:
    results, frame, setup = workspace.results, workspace.frame, workspace.setup.without_test()

    def work(callback: Callback) -> Fit:
        results.free_matrix()
        return fit_dataset(prepare_setup(frame, setup), fit.model.kind, callback, **fit.options)

    refit = result_of(results.run("refit", fit, work, long=fit.model.kind == "network"), "refit")
    if refit is not None:
        rows, target = refit.model.training_rows, quoted(refit.model.target.name)
        st.caption(literal(f"Refitted on all {rows:,} rows that have a value for {target}."))
    return refit


def _colour(fit: Fit) -> str:
    method = fit.options.get("method") if fit.model.kind == "sgd" else None
    return style.COLOURS["plain" if method == "sgd" else method or fit.model.kind]
