"""Named values as horizontal bars: coefficients, importances, shares and scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sgdlab.charts.style import DOWN, GREY, UP, axis, figure, labelled_axis, literal, sample_note
from sgdlab.phrases import number

MOST_BARS = 15


def bars(values: pd.Series, title: str, colour: str | Sequence[str], what: str = "columns") -> go.Figure:
    """The first few of `values`, from the top down."""
    shown = values.iloc[:MOST_BARS]
    colour = colour if isinstance(colour, str) else list(colour)[:MOST_BARS]
    trace = _bar(shown, colour) | {"text": [number(value) for value in shown], "textposition": "outside"}
    # Room for the numbers, which stand outside the bars.
    low, high = min(shown.min(), 0), max(shown.max(), 0)
    room = 0.4 * ((high - low) or 1)
    span, note = [low - room * (low < 0), high + room], sample_note(len(shown), len(values), what)
    return _frame([trace], shown.index, title, span, annotations=note)


def coefficient_bars(
    coefficients: pd.DataFrame, colours: Mapping[str, str], importance: np.ndarray, title: str
) -> go.Figure:
    """One bar per model (column) for each of the most important features (rows)."""
    shown = coefficients.iloc[np.argsort(-importance, kind="stable")[:MOST_BARS]]
    traces = [_bar(shown[name], colours[name]) | {"name": literal(name)} for name in shown]
    note = sample_note(len(shown), len(coefficients), "features")
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    return _frame(traces, shown.index, title, annotations=note, showlegend=len(traces) > 1, legend=legend)


def share_bars(shares: pd.Series, target: str) -> go.Figure:
    """What each column adds to one prediction, with the small ones summed."""
    shares = shares.iloc[np.argsort(-np.abs(shares.to_numpy()), kind="stable")]
    if len(shares) > MOST_BARS:
        rest = shares.iloc[MOST_BARS - 1 :]
        shares = pd.concat([shares.iloc[: MOST_BARS - 1], pd.Series({f"{len(rest):,} others": rest.sum()})])
    return bars(shares, f"Change in {literal(target)}", [UP if share > 0 else DOWN for share in shares])


def _bar(values: pd.Series, colour: str | list[str]) -> dict:
    return {
        "type": "bar",
        "orientation": "h",
        "x": values.to_numpy(),
        "y": np.arange(len(values)),
        "marker": {"color": colour},
        "hovertext": [f"{literal(name, 80)}: {number(value, 6)}" for name, value in values.items()],
        "hoverinfo": "text",
    }


def _frame(
    traces: list[dict], labels: pd.Index, title: str, span: list | None = None, **layout: object
) -> go.Figure:
    x = axis(title, zeroline=True, zerolinecolor=GREY, showgrid=True, range=span)
    height = 110 + len(labels) * (16 + 10 * len(traces))
    return figure(traces, x, labelled_axis(labels, autorange="reversed"), height, **layout)
