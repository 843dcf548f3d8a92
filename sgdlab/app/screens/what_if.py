"""Predict page: edit one row and see the prediction move."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.screens.ranking import Choice
from sgdlab.app.text import literal
from sgdlab.app.workspace import Workspace
from sgdlab.charts.bars import share_bars
from sgdlab.models.explanations import column_shares
from sgdlab.models.new_rows import ADDED_COLUMNS, predict_rows
from sgdlab.phrases import number, percent, quoted, shortened
from sgdlab.tables.encoders import CategoryEncoder, Encoder

MOST_BOXES = 12


def what_if(workspace: Workspace, choice: Choice) -> None:
    workspace.results.remember("what if", choice.model, lambda: choice)
    _editor(workspace)


@st.fragment
def _editor(workspace: Workspace) -> None:
    choice: Choice = workspace.results.recall("what if")
    model, encoders = choice.model, choice.model.preparation.encoders
    left, right = st.columns([2, 3], gap="medium")
    with left:
        start = None
        if choice.fit is not None:
            start = st.number_input(
                "Start from row",
                1,
                len(workspace.frame),
                key=f"row-{workspace.revision}",
                persist_state="session",
            )
        row = _typical_row(encoders) if start is None else _table_row(workspace.frame, start - 1, encoders)
        editable = model.preparation.column_names
        if len(editable) > MOST_BOXES:
            editable = st.multiselect(
                "Columns to edit",
                editable,
                _strongest(workspace, choice),
                select_all=False,
                key=f"edited-{hash(tuple(editable))}",
                persist_state="session",
            )
        with st.grid(2, min_column_width=150):
            for encoder in encoders:
                if encoder.name in editable:
                    row[encoder.name] = _box(encoder, row[encoder.name], f"{workspace.revision}-{start}")
    frame = pd.DataFrame([row])
    predictions = predict_rows(model, frame)
    predicted, lower, upper, flags = predictions.table.iloc[0, -ADDED_COLUMNS:]
    average, shares = column_shares(model, frame)
    with right:
        widgets.lead(
            f"Predicted {quoted(model.target.name)}: {number(predicted, 4)}, with a {percent(predictions.level)} "
            f"interval from {number(lower, 4)} to {number(upper, 4)}."
        )
        if flags:
            st.warning(literal(f"{flags}."), icon=":material/warning:")
        widgets.chart(share_bars(shares, model.target.name), "shares")
        st.caption(
            f"Each column's share. They add up to the difference from the average row's {number(average, 4)}."
        )


def _strongest(workspace: Workspace, choice: Choice) -> list[str]:
    if choice.fit is None:
        return choice.model.preparation.column_names[:6]
    related = (relation.encoder.name for relation in workspace.results.relations[:6])
    return [name for name in related if name in choice.model.preparation.column_names]


def _typical_row(encoders: list[Encoder]) -> dict[str, Any]:
    return {
        encoder.name: encoder.levels[int(np.argmax(encoder.shares))]
        if isinstance(encoder, CategoryEncoder)
        else _cell(encoder, encoder.fill)
        for encoder in encoders
    }


def _table_row(frame: pd.DataFrame, position: int, encoders: list[Encoder]) -> dict[str, Any]:
    return {
        encoder.name: _cell(encoder, encoder.values(frame[encoder.name].iloc[[position]])[0])
        for encoder in encoders
    }


def _cell(encoder: Encoder, value: float) -> Any:
    """An encoder's value as a widget takes it."""
    if isinstance(encoder, CategoryEncoder):
        return [*encoder.levels, "(other)"][int(value)]
    if np.isnan(value):
        return None
    return pd.Timestamp(np.datetime64(round(value * 86_400), "s")) if encoder.role == "date" else float(value)


def _box(encoder: Encoder, value: Any, key: str) -> Any:
    title, key = literal(shortened(encoder.name, 40)), f"what-if-{key}-{encoder.role}-{encoder.name}-{value}"
    if isinstance(encoder, CategoryEncoder):
        levels = list(dict.fromkeys([*encoder.levels, value]))
        return st.selectbox(
            title,
            levels,
            levels.index(value),
            lambda level: level or "(missing)",
            key,
            persist_state="session",
        )
    if encoder.role == "date":
        earliest, latest = (
            _cell(encoder, max(encoder.low - 36_500, -719_000)),
            _cell(encoder, min(encoder.high + 36_500, 2_932_000)),
        )
        return st.datetime_input(title, value, earliest, latest, key=key, persist_state="session")
    step = 10.0 ** np.floor(np.log10((encoder.high - encoder.low) / 10 or 1))
    return st.number_input(
        title,
        value=value,
        step=float(step),
        format="%.10g",
        placeholder="Missing",
        key=key,
        persist_state="session",
    )
