"""Predict page: the model file, the report and the Python that repeats the fit."""

import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.screens.ranking import Choice
from sgdlab.app.text import file_name
from sgdlab.app.workspace import Workspace
from sgdlab.exports.report import report
from sgdlab.models.file import to_bytes


def save_and_share(workspace: Workspace, choice: Choice) -> None:
    if choice.fit is None:
        st.caption("This model came from a file. A report needs the table that it was fitted on.")
        return
    left, right = st.columns(2, gap="medium", border=True)
    with left:
        widgets.label("The model")
        st.caption("One JSON file with no training rows. Open it here, in Python or with `sgdlab predict`.")
        name = file_name(workspace.setup.target, "model.json")
        widgets.download("Download model", lambda: to_bytes(workspace.results.recall("choice").model), name)
    with right:
        widgets.label("A report")
        st.caption(
            "One HTML file that opens offline. Its charts show some test rows' actual and predicted values."
        )
        widgets.download(
            "Download report", lambda: _report(workspace), file_name(workspace.setup.target, "report.html")
        )


def snippet(workspace: Workspace, choice: Choice) -> None:
    if choice.fit is not None:
        run = workspace.results.networks.get(choice.name)
        repeatable = run is None or run.repeatable or choice.all_rows
        widgets.python_snippet(workspace.snippets.model(choice.fit, choice.all_rows), repeatable)


def _report(workspace: Workspace) -> str:
    results = workspace.results
    choice: Choice = results.recall("choice")
    assert choice.fit is not None
    notes = (
        workspace.notes
        + ["The model in use was then refitted on all rows; this describes it before that."] * choice.all_rows
    )
    code = workspace.snippets.model(choice.fit)
    return report(
        results.dataset,
        choice.fit,
        results.recall("leaderboard"),
        workspace.name,
        notes,
        results.cautions,
        code,
    )
