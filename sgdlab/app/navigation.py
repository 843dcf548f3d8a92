"""The pages, and what happens before and after each."""

from pathlib import Path

import streamlit as st

from sgdlab.app import links, session, warm_up

PAGES = {
    "data": ("table_view", "Load a table, choose what to predict, and check how it was read."),
    "compare": ("timeline", "Watch SGD descend to the exact least-squares fit."),
    "paths": ("stacked_line_chart", "See every coefficient change as the penalty λ varies."),
    "network": ("hub", "Train a sigmoid network and see whether it beats the linear model."),
    "predict": ("output", "Pick the best model, predict new rows, and save your work."),
}


def run_current_page() -> None:
    st.set_page_config(layout="wide")
    workspace = session.current_workspace()
    page = st.navigation([page_named(name) for name in PAGES], position="top")
    st.session_state["has_navigation"] = True
    links.write(workspace)
    if page.url_path:  # the home page paints without the trainers
        with st.spinner("Loading the trainers"):
            warm_up.import_trainers()
    page.run()
    links.write(workspace)
    warm_up.start()


def ensure_navigation() -> None:
    """Every page calls this first: a cold server runs a deep link's page without the entry script."""
    if "has_navigation" not in st.session_state:
        st.navigation([page_named(name) for name in PAGES], position="top")
        st.session_state["has_navigation"] = True
        st.rerun()


def page_named(name: str) -> st.Page:
    icon, summary = PAGES[name]
    script = Path("pages") / f"{name}.py"
    return st.Page(
        script, title=name.title(), icon=f":material/{icon}:", default=name == "data", help=summary
    )
