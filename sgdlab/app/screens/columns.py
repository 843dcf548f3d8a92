"""Data page: each column's role, and the categories' baselines."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from sgdlab.app.workspace import Workspace
from sgdlab.errors import InputError
from sgdlab.tables.encoders import CategoryEncoder
from sgdlab.tables.profile import small_histogram
from sgdlab.tables.roles import Guess, guess_role
from sgdlab.tables.setup import ROLES

MOST_HISTOGRAMS = 500


def edit_columns(workspace: Workspace) -> None:
    setup = workspace.setup
    st.header("Columns", anchor=False)
    st.caption("Double-click a role to change it. Make a numeric code a category, or ignore a column.")
    listed = workspace.results.remember("columns", None, lambda: _column_table(workspace))
    key = f"columns-{setup.target}-{workspace.revision}"

    def take_edits() -> None:
        names = [name for name in workspace.frame if name != workspace.setup.target]
        roles, codes = dict(workspace.setup.roles), dict(workspace.setup.missing_codes)
        for row, edits in st.session_state[key]["edited_rows"].items():
            if "Role" in edits:
                roles[names[row]] = edits["Role"]
            if "Code for missing" in edits:
                codes[names[row]] = edits["Code for missing"]
        workspace.change(
            roles=roles, missing_codes={name: code for name, code in codes.items() if code is not None}
        )

    st.data_editor(
        listed,
        hide_index=True,
        key=key,
        on_change=take_edits,
        placeholder="",
        disabled=["Column", "Note", "Missing", "Distribution"],
        column_config={
            "Role": st.column_config.SelectboxColumn(width=110, options=ROLES, required=True),
            "Note": st.column_config.TextColumn(width=330),
            "Missing": st.column_config.NumberColumn(
                width="small", format="localized", help="Filled from the training rows."
            ),
            "Code for missing": st.column_config.NumberColumn(
                width=150, help="A number such as −999 that means no value."
            ),
            "Distribution": st.column_config.BarChartColumn(y_min=0, color="#6F8FAF"),
        },
    )
    if setup.target in setup.missing_codes and st.button(
        "Treat the target's missing-value code as a real value"
    ):
        codes = {name: code for name, code in setup.missing_codes.items() if name != setup.target}
        workspace.replace_setup(replace(setup, missing_codes=codes))
        st.rerun()


def choose_baseline(workspace: Workspace) -> None:
    categories = _categories(workspace)
    if not categories and not workspace.setup.baselines:
        return
    with (
        st.expander("Baseline categories", icon=":material/tune:"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        baselines = workspace.setup.baselines
        if categories:
            name = st.selectbox("Category column", list(categories), key="baseline-column")
            encoder = categories[name]
            chosen = st.selectbox(
                "Baseline",
                encoder.levels,
                format_func=lambda level: level or "(missing)",
                help="The other categories' coefficients are differences from this one.",
                key=f"baseline-{name}-{workspace.revision}",
            )
            if chosen != encoder.levels[0]:
                baselines = {**baselines, name: chosen}
        if baselines and st.button("Reset all"):
            baselines = {}
    if baselines != workspace.setup.baselines:
        workspace.replace_setup(replace(workspace.setup, baselines=baselines))
        st.rerun()


def _categories(workspace: Workspace) -> dict[str, CategoryEncoder]:
    try:
        encoders = workspace.results.dataset.preparation.encoders
    except InputError:
        return {}
    return {encoder.name: encoder for encoder in encoders if isinstance(encoder, CategoryEncoder)}


def _column_table(workspace: Workspace) -> pd.DataFrame:
    frame, setup = workspace.frame, workspace.setup
    names = [name for name in frame if name != setup.target]
    try:
        roles = workspace.results.dataset.roles
    except InputError:  # the roles must stay editable, since changing one may be the cure
        roles = {
            n: Guess(setup.roles[n]) if n in setup.roles else guess_role(frame[n], len(frame)) for n in names
        }
    notes = {name: guess.reason or workspace.unit_of(name) for name, guess in roles.items()}
    for name, encoder in _categories(workspace).items():
        pooled = ", rare ones pooled" if encoder.pooled else ""
        notes[name] = f"{len(encoder.levels)} categories{pooled}; baseline: {encoder.level_names[0]}"
    codes = setup.missing_codes
    columns = [
        frame[name].mask(frame[name] == codes[name]) if name in codes else frame[name] for name in names
    ]
    return pd.DataFrame(
        {
            "Column": names,
            "Role": [roles[name].role for name in names],
            "Note": [notes[name] for name in names],
            "Missing": [len(frame) - column.count() for column in columns],
            "Code for missing": pd.Series([codes.get(name) for name in names], dtype=float),
            "Distribution": [
                small_histogram(c) if i < MOST_HISTOGRAMS else [] for i, c in enumerate(columns)
            ],
        }
    )
