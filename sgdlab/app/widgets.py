"""Small pieces of layout that several pages use."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from sgdlab.app.glossary import HELP, help_for
from sgdlab.app.memory import Upload
from sgdlab.app.navigation import page_named
from sgdlab.app.text import literal
from sgdlab.app.workspace import Workspace
from sgdlab.charts import errors
from sgdlab.charts.style import COLOURS
from sgdlab.errors import InputError
from sgdlab.models.evidence import Fit
from sgdlab.models.summaries import dominant_error
from sgdlab.phrases import counted, number, quoted
from sgdlab.tables.dataset import Dataset

# Settings that stand in the URL and survive a visit to another page.
SHARED: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}


def heading(title: str, workspace: Workspace) -> Dataset:
    """The top of an analysis page. Ends the page if the table is not ready to fit."""
    st.title(title, anchor=False)
    try:
        dataset = workspace.results.dataset
    except InputError as error:
        show_error(error)
        st.page_link(page_named("data"), label="Change this on the Data page")
        st.stop()
    sizes = f"{counted(len(dataset.y), 'training row')} · {counted(len(dataset.feature_names), 'feature')}"
    target = f"{quoted(dataset.target.fitted_name)} {workspace.unit_of(dataset.target.name)}"
    st.caption(literal(f"{workspace.name} · predicting {target} · {sizes}"))
    cautions(workspace, curable_only=True)  # these make every result on the page misleading
    return dataset


def cautions(workspace: Workspace, curable_only: bool = False) -> None:
    for position, caution in enumerate(workspace.results.cautions):
        cure = "Leave out" if caution.ignore else "Treat as missing" if caution.missing_codes else None
        if cure or not curable_only:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(literal(caution.message), icon=":material/warning:")
                if cure and st.button(
                    cure, key=f"caution-{position}", help="This discards the results so far."
                ):
                    workspace.replace_setup(caution.applied_to(workspace.setup))
                    st.rerun()


def lead(sentence: str) -> None:
    """The answer that a page opens with."""
    st.subheader(literal(sentence), anchor=False)


def label(text: str, term: str | None = None) -> None:
    st.markdown(f"**{literal(text)}**", help=term and HELP[term])


def show_error(error: Exception | str) -> None:
    st.error(literal(error), icon=":material/error:")


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        show_error(error)


def chart(figure: go.Figure, key: str) -> None:
    buttons = [["toImage", "zoom2d", "resetScale2d"]]
    st.plotly_chart(figure, key=f"chart-{key}", config={"displaylogo": False, "modeBarButtons": buttons})


def table(frame: pd.DataFrame, digits: int = 4, **options: Any) -> None:
    """One of our own small tables, with readable numbers and help on its terms."""
    columns = {name: st.column_config.Column(help=help_for(name)) for name in frame}
    columns[frame.index.name] = st.column_config.Column(
        width=min(320, 24 + 7 * max(map(len, [*frame.index, "Feature"])))
    )
    shown = frame.reset_index()
    styled = shown.style.format(
        lambda value: number(value, digits), list(frame.select_dtypes(float)), na_rep="–"
    )
    st.dataframe(styled, hide_index=True, column_config=columns, placeholder="–", **options)


def preview(frame: pd.DataFrame, rows: int = 100, columns: int = 200, **options: Any) -> None:
    shown = frame.iloc[:rows, :columns]
    # A categorical column would send every one of its categories to the browser.
    shown = shown.astype(dict.fromkeys(shown.select_dtypes("category"), "str"))
    for name in shown.select_dtypes("datetime"):
        if shown[name].dt.normalize().equals(shown[name]):
            shown[name] = shown[name].dt.strftime("%Y-%m-%d")
    st.dataframe(shown, hide_index=True, placeholder="", **options)
    parts = zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
    if cut := [f"{part:,} of {whole:,} {what}" for part, whole, what in parts if part < whole]:
        st.caption(f"Showing the first {' and '.join(cut)}.")


@contextmanager
def open_tab(key: str, *titles: str) -> Iterator[str]:
    """Enter the tab that is open and give its title, so that the others are not computed."""
    tabs = dict(zip(titles, st.tabs(titles, key=key, bind="query-params"), strict=True))
    title = next(title for title, tab in tabs.items() if tab.open)
    with tabs[title]:
        yield title


def automatic_number(title: str, key: str, low: Any, high: Any, help: str | None = None) -> Any:
    """A number, or "auto" while the box is empty."""
    shape: dict[str, Any] = {"format": "%.4g", "step": 0.001} if isinstance(low, float) else {}
    help = help or HELP[title]
    value = st.number_input(title, low, high, None, placeholder="auto", help=help, key=key, **shape, **SHARED)
    return "auto" if value is None else value


def error_charts(dataset: Dataset, fit: Fit) -> None:
    rows, actual, predicted = fit.unseen(dataset)
    views = [
        ("Predicted against actual", None, errors.predicted_against_actual),
        ("Residuals", "Residuals", errors.residuals),
        ("Q-Q plot", "Q-Q", errors.quantile_plot),
    ]
    grid = st.grid(3, min_column_width=300)
    for title, term, draw in views:
        with grid.container():
            label(title, term)
            chart(draw(actual, predicted, dataset.target.name, COLOURS[fit.model.kind]), title)
    st.caption(literal(f"On the {rows} rows, which the fit did not see. {dominant_error(dataset, fit)}"))


def python_snippet(code: str, repeatable: bool = True) -> None:
    with st.expander("Repeat this in Python", icon=":material/code:"):
        st.code(code, wrap_lines=True)
        if not repeatable:
            st.caption(
                "This trains once from start to end, so it will differ from a stopped or continued run."
            )


def download(title: str, contents: Callable[[], bytes | str], name: str, **options: Any) -> None:
    """`contents` runs only on a click, and the click reruns nothing."""
    # Streamlit compresses anything but a zip again, in memory.
    kind = "application/zip" if name.endswith(".zip") else "application/octet-stream"
    # It also knows a large file by its type and three samples, and would hand out another visitor's lookalike.
    mime = f"{kind}; id={secrets.token_hex(16)}"
    st.download_button(
        title, contents, name, mime, key=title, on_click="ignore", icon=":material/download:", **options
    )


def uploader(title: str, key: str, use: Callable[[Upload], None], **options: Any) -> None:
    """Hand an uploaded file to `use` once, and show why if it is refused."""
    turn = st.session_state.get(f"{key}-turn", 0)
    file = st.file_uploader(title, key=f"{key}-{turn}", **options)
    if file is None:
        if refusal := st.session_state.get(f"{key}-refusal"):
            show_error(refusal)
        return
    try:
        with st.spinner("Reading the file"):
            use(upload := Upload(file.name, file.getvalue()))
        upload.pack()
        refusal = ""
    except InputError as error:
        refusal = f"{quoted(file.name)} was not loaded. {error}"
    st.session_state.update({f"{key}-turn": turn + 1, f"{key}-refusal": refusal})
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        # Streamlit would keep every upload until it forgets the session.
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    st.rerun()
