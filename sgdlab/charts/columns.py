"""The target, and how it goes with a column."""

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import DATA, axis, column_axis, dots, figure, literal, on_column_axis, sample_note
from sgdlab.tables.profile import Relation, sample_positions


def target_histogram(actual: np.ndarray, target: str) -> go.Figure:
    low, high = actual.min(), actual.max()
    if high - low <= 40 and (actual % 1 == 0).all():
        edges = np.arange(low - 0.5, high + 1)
    else:
        edges = np.linspace(low, high, int(np.clip(np.sqrt(len(actual)), 8, 40)) + 1)
    bar = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": np.histogram(actual, edges)[0],
        "marker": {"color": DATA},
        "hovertemplate": "%{y:,} rows near %{x}<extra></extra>",
    }
    return figure([bar], axis(literal(target)), axis("Training rows"), 320, bargap=0.05)


def relation_chart(relation: Relation, target: str, rows: int) -> go.Figure:
    shown = sample_positions(len(relation.values), 600)
    x = on_column_axis(relation.encoder, relation.values[shown], jitter=True)
    points = dots(x, relation.actual[shown], DATA)
    note = sample_note(len(shown), rows)
    return figure([points], column_axis(relation.encoder), axis(literal(target)), 280, annotations=note)
