"""Data page: the target, the test split and the transforms."""

from typing import Any

import streamlit as st

from sgdlab.app.workspace import Workspace
from sgdlab.tables.columns import as_categories, is_date, is_number
from sgdlab.tables.splits import default_test_value

SPLITS = {
    "random": "Random rows",
    "time": "The latest rows",
    "group": "Whole groups",
    "column": "Rows that a column marks",
}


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
