"""The pages, and what happens before and after each."""

from pathlib import Path

import streamlit as st

from sgdlab.app import links, session, warm_up
from sgdlab.app.workspace import Workspace

PAGES = {
    "data": ("table_view", "Load a table, choose what to predict, and check how it was read."),
    "compare": ("timeline", "Watch SGD descend to the exact least-squares fit."),
    "paths": ("stacked_line_chart", "See every coefficient change as the penalty λ varies."),
    "network": ("hub", "Train a sigmoid network and see whether it beats the linear model."),
    "predict": ("output", "Pick the best model, predict new rows, and save your work."),
}


def run_current_page() -> None:
    page = _build_navigation()
    if page.url_path:  # the home page paints without the trainers
        with st.spinner("Loading the trainers"):
            warm_up.import_trainers()
    try:
        page.run()
    finally:
        warm_up.start()


def enter_page() -> Workspace:
    """Every page calls this first: a cold server runs a deep link's page without the entry script."""
    if "has_navigation" not in st.session_state:
        _build_navigation()
        st.rerun()
    workspace = session.current_workspace()
    links.write(workspace)
    return workspace


def _build_navigation() -> st.Page:
    # Without an icon of its own, the tab would fetch each page's from Google.
    st.set_page_config(layout="wide", page_icon="📉")
    page = st.navigation([page_named(name) for name in PAGES], position="top")
    st.session_state["has_navigation"] = True
    return page


def page_named(name: str) -> st.Page:
    icon, summary = PAGES[name]
    script = Path("pages") / f"{name}.py"
    return st.Page(
        script, title=name.title(), icon=f":material/{icon}:", default=name == "data", help=summary
    )
