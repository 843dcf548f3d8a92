"""Predict page: new rows in, predictions out."""

from collections.abc import Callable
from io import BytesIO
from typing import BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.glossary import HELP
from sgdlab.app.memory import Upload, in_turn
from sgdlab.app.screens.ranking import Choice
from sgdlab.app.text import file_name, literal
from sgdlab.app.waiting import result_of
from sgdlab.app.workspace import Workspace
from sgdlab.limits import hand_back
from sgdlab.models.new_rows import ADDED_COLUMNS, Predictions, predict_file, predict_rows
from sgdlab.phrases import counted, listing, percent, quoted
from sgdlab.tables.writing import EXCEL_COLUMNS, EXCEL_ROWS

Writer = Callable[[Predictions, BinaryIO], None]

LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
MOST_PLAIN_CELLS = 5_000_000  # the server holds a download in memory several times over while it is sent


def new_rows(workspace: Workspace, choice: Choice) -> None:
    model, results, frame = choice.model, workspace.results, workspace.frame
    unlabelled = results.dataset.unlabelled_rows if choice.fit else np.arange(0)

    def use(upload: Upload) -> None:
        workspace.new_rows = upload
        st.session_state["rows_to_predict"] = "file"

    left, right = st.columns([2, 1], gap="medium")
    with left:
        help = literal(f"It needs {listing(model.preparation.column_names, 30)}, in any order.")
        widgets.uploader("Upload new rows", "rows-file", use, help=help)
    upload = workspace.new_rows
    with right:
        sources = {"file": upload.name} if upload else {}
        if len(unlabelled):
            sources["unlabelled"] = (
                f"This table's {counted(len(unlabelled), 'row')} with no {quoted(model.target.name)}"
            )
        source = (
            st.selectbox("Rows to predict", sources, format_func=sources.__getitem__, key="rows_to_predict")
            if sources
            else None
        )
        level = choose_level(choice)
    if source is None:
        st.caption("Each row comes back whole, with a prediction, an interval and any reason for care.")
        return

    def work(_: object) -> Predictions:
        if upload is None or source != "file":
            return predict_rows(model, frame.iloc[unlabelled], level)
        results.free_matrix()
        with in_turn(upload.size):
            return predict_file(model, upload.data, level)

    predictions = result_of(results.run("predictions", (model, source, upload, level), work), "predictions")
    if predictions is not None:
        _show(workspace, predictions, upload.name if upload and source == "file" else workspace.name)
        is_plain = choice.fit and model.target.log_shift is None
        if is_plain and results.dataset.y.min() >= 0 > predictions.table.iloc[:, -3].min():
            st.caption(
                "Some bounds are negative, though the target never is. Log target, on the Data page, prevents that."
            )


def choose_level(choice: Choice) -> float:
    levels = [level for level in LEVELS if level <= choice.model.calibration.highest_level]
    default = max(level for level in levels if level <= 0.9)
    level = st.segmented_control(
        "Interval",
        levels,
        default=default,
        required=True,
        format_func=percent,
        help=HELP["Interval"],
        key="level",
        **widgets.SHARED,
    )
    return level or default


def _show(workspace: Workspace, predictions: Predictions, source: str) -> None:
    table = predictions.table
    show = st.warning if predictions.falls_short else st.info if predictions.flagged else st.success
    show(literal(predictions.summary))
    if predictions.notes:
        st.markdown("\n".join(f"- {literal(note)}" for note in predictions.notes))
    offers: list[tuple[str, str, Writer]]
    with st.container(horizontal=True):
        if table.size > MOST_PLAIN_CELLS or table.shape[1] > EXCEL_COLUMNS or len(table) >= EXCEL_ROWS:
            offers = [("Download CSV, zipped", "zip", _write_zipped_csv)]
        else:
            offers = [
                ("Download CSV", "csv", Predictions.write_csv),
                ("Download .xlsx", "xlsx", Predictions.write_xlsx),
            ]
        for title, ending, write in offers:
            emphasis = "secondary" if ending == "xlsx" else "primary"
            widgets.download(
                title, _written(workspace, write), file_name(source, f"predictions.{ending}"), type=emphasis
            )
    added = list(table.columns[-ADDED_COLUMNS:])
    step = 10.0 ** min(0, np.floor(np.log10(np.abs(table[added[0]].iloc[:100]).mean() or 1)) - 3)
    formats = {name: st.column_config.NumberColumn(format="localized", step=step) for name in added[:3]}
    flags = {
        added[3]: st.column_config.Column(help=HELP["Flags"], width=260 if predictions.flagged else "small")
    }
    widgets.preview(table[[*added, *table.columns[:-ADDED_COLUMNS]]], column_config=formats | flags)


def _write_zipped_csv(predictions: Predictions, file: BinaryIO) -> None:
    with (
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("predictions.csv", "w") as entry,
    ):
        predictions.write_csv(cast(BinaryIO, entry))


def _written(workspace: Workspace, write: Writer) -> Callable[[], bytes]:
    def contents() -> bytes:
        predictions, file = workspace.results.recall("predictions"), BytesIO()
        workspace.results.free_matrix()
        write(predictions, file)
        hand_back()
        return file.getvalue()

    return contents
