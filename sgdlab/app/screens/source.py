"""Data page: where the table comes from, and how its file was read."""

from dataclasses import replace
from typing import Any

import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.text import literal
from sgdlab.app.workspace import Workspace
from sgdlab.phrases import counted, listing
from sgdlab.tables.reading import ColumnFormat, ReadOptions
from sgdlab.tables.samples import SAMPLES

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space", "\x1f": "None"}
ENCODINGS = [
    "utf-8",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "mac-roman",
    "gb18030",
    "cp932",
    "cp949",
    "big5",
]
KINDS = {"number": "Numbers", "date": "Dates", "text": "Text"}
DECIMALS = {".": "1,234.5", ",": "1.234,5"}
DAY_ORDERS = {True: "Day first: 31/12", False: "Month first: 12/31"}


def choose_source(workspace: Workspace) -> None:
    widgets.uploader(
        "Upload a table",
        "table-file",
        workspace.use_upload,
        help="CSV, TSV, .xlsx or Parquet, as it is. It stays in memory for this tab only, and is never stored.",
    )
    sample = st.selectbox(
        "Or try a sample",
        list(SAMPLES),
        index=None if workspace.sample is None else list(SAMPLES).index(workspace.sample),
        format_func=lambda name: SAMPLES[name].title,
        placeholder=f"Now using {workspace.name}",
        key=f"sample-{workspace.revision}",
    )
    if sample not in (None, workspace.sample):
        workspace.use_sample(sample)
        st.session_state.pop("table-file-refusal", None)
        st.rerun()


def show_table(workspace: Workspace) -> None:
    rows, columns = workspace.frame.shape
    st.header(literal(workspace.name), anchor=False)
    about = SAMPLES[workspace.sample].description if workspace.sample else ""
    st.caption(literal(f"{counted(rows, 'row')} and {counted(columns, 'column')}. {about}"))
    if workspace.notes:
        st.markdown("\n".join(f"- {literal(note)}" for note in workspace.notes))
    if workspace.table is not None:
        with st.expander(
            "Change how the file is read", icon=":material/tune:", expanded=bool(workspace.table.ambiguous)
        ):
            _overrule(workspace)
    widgets.preview(workspace.frame, height=250)


def warn_if_ambiguous(workspace: Workspace) -> None:
    if workspace.table is not None and workspace.table.ambiguous:
        message = f"{listing(workspace.table.ambiguous)} can be read in two ways. See the notes below."
        st.warning(literal(message), icon=":material/help:")


def _overrule(workspace: Workspace) -> None:
    assert workspace.table is not None and workspace.upload is not None
    table, revision = workspace.table, workspace.revision
    decided, changes = table.options, {}

    def choose(title: str, current: Any, options: dict, key: str) -> Any:
        """The user's new choice, or None."""
        options = options if current in options or current is None else {current: repr(current)} | options
        index = None if current is None else list(options).index(current)
        chosen = st.selectbox(
            title, list(options), index=index, format_func=options.__getitem__, key=f"read-{key}-{revision}"
        )
        return None if chosen == current else chosen

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(table.sheets) > 1:
            changes["sheet"] = choose("Sheet", decided.sheet, {name: name for name in table.sheets}, "sheet")
        if decided.separator is not None:
            changes["separator"] = choose("Separator", decided.separator, SEPARATORS, "separator")
            encodings = {name: name for name in [decided.encoding, *ENCODINGS]}
            changes["encoding"] = choose("Encoding", decided.encoding, encodings, "encoding")
        if decided.header_line is not None:
            help = "The line that holds the column names; 0 if there is none."
            line = st.number_input(
                "Header line", 0, value=decided.header_line, help=help, key=f"header-{revision}"
            )
            changes["header_line"] = None if line == decided.header_line else line
            keep = st.toggle("Keep Total rows and footers", decided.keep_footer, key=f"footer-{revision}")
            changes["keep_footer"] = None if keep == decided.keep_footer else keep
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = list(dict.fromkeys([*table.ambiguous, *workspace.frame.columns]))
        column = st.selectbox("Column", names, key="read-column")
        current = decided.columns.get(column, ColumnFormat())
        spelling = {"kind": choose("Holds", current.kind, KINDS, f"kind-{column}")}
        if current.kind == "number" and (decided.separator is not None or current.decimal is not None):
            spelling["decimal"] = choose("Written like", current.decimal, DECIMALS, f"decimal-{column}")
        if current.kind == "date" and current.day_first is not None:
            spelling["day_first"] = choose("Order", current.day_first, DAY_ORDERS, f"order-{column}")

    overruled = replace(workspace.overruled, **_given(changes))
    if changes.get("sheet"):
        overruled = ReadOptions(sheet=changes["sheet"])
    elif _given(spelling):
        chosen = replace(overruled.columns.get(column, ColumnFormat()), **_given(spelling))
        overruled = replace(overruled, columns={**overruled.columns, column: chosen})
    if overruled != workspace.overruled:
        with widgets.showing_errors():
            workspace.use_upload(workspace.upload, overruled)
            st.rerun()


def _given(choices: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if value is not None}
