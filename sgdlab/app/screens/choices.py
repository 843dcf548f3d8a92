"""Data page: the target, the test split and each column's role."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from sgdlab.app.workspace import Workspace
from sgdlab.errors import InputError
from sgdlab.tables.columns import as_categories, is_date, is_number
from sgdlab.tables.encoders import CategoryEncoder
from sgdlab.tables.profile import small_histogram
from sgdlab.tables.roles import Guess, guess_role
from sgdlab.tables.setup import ROLES
from sgdlab.tables.splits import default_test_value

SPLITS = {
    "random": "Random rows",
    "time": "The latest rows",
    "group": "Whole groups",
    "column": "Rows that a column marks",
}
MOST_HISTOGRAMS = 500


def choose_target(workspace: Workspace) -> None:
    frame, target = workspace.frame, workspace.setup.target
    numeric = [name for name, dtype in frame.dtypes.items() if name == target or is_number(dtype)]
    help = "The column to predict. Only columns of numbers are listed."
    key = f"target-{workspace.revision}"
    workspace.change(target=st.selectbox("Target", numeric, numeric.index(target), help=help, key=key))


def choose_options(workspace: Workspace) -> None:
    with st.expander("Test split and transforms", icon=":material/tune:"):
        choices = _split_choices(workspace)
        for name, title, help in (
            ("log_target", "Log target", "Suits a skewed, positive target. Results stay in its own units."),
            ("squares", "Add squares", "Lets a linear model bend."),
            (
                "interactions",
                "Add interactions",
                "Products of pairs among the 20 features closest to the target.",
            ),
        ):
            chosen = bool(getattr(workspace.setup, name))
            choices[name] = st.toggle(title, chosen, help=help, key=f"{name}-{workspace.revision}")
    workspace.change(**choices)


def _split_choices(workspace: Workspace) -> dict[str, Any]:
    frame, setup, revision = workspace.frame, workspace.setup, workspace.revision
    help = (
        "Test rows are set aside and touch nothing but the final scores. Test on the latest rows if you will "
    )
    help += "predict the future, and on whole groups if you will predict new customers, sites or the like."
    split = st.selectbox(
        "Test on", SPLITS, list(SPLITS).index(setup.split), SPLITS.__getitem__, f"split-{revision}", help
    )
    choices: dict[str, Any] = {"split": split, "split_column": None, "test_value": None}
    if split != "random":
        names = [name for name in frame if name != setup.target]
        if split == "time":
            names = [name for name in names if is_date(frame[name]) or is_number(frame[name])]
        likely = next((name for name in names if split == "time" and is_date(frame[name])), None)
        current = setup.split_column if split == setup.split else likely
        choices["split_column"] = column = st.selectbox(
            "Split column",
            names,
            names.index(current) if current in names else None,
            placeholder="The file's order" if split == "time" else "Choose a column",
            key=f"split-column-{split}-{revision}",
        )
        if split == "column" and column is not None:
            marks = as_categories(frame[column])[1][:200]
            mark = setup.test_value if setup.test_value in marks else default_test_value(frame[column])
            index = marks.index(mark) if mark in marks else 0
            choices["test_value"] = st.selectbox(
                "Test rows hold", marks, index, key=f"mark-{column}-{revision}"
            )
    if split != "column":
        size = round(100 * setup.test_size)
        chosen = st.slider(
            "Share of rows to test on", 0, max(50, size), size, format="%d%%", key=f"size-{revision}"
        )
        choices["test_size"] = setup.test_size if chosen == size else chosen / 100
    if split in ("random", "group"):
        help = "Another seed draws another split."
        choices["seed"] = st.number_input("Seed", 0, 2**32 - 1, setup.seed, help=help, key=f"seed-{revision}")
    return choices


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
    notes = {name: guess.reason for name, guess in roles.items()}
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
