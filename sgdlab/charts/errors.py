"""A model's errors, three ways."""

from statistics import NormalDist

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import GREY, MOST_POINTS, axis, dots, figure, line, literal, sample_note
from sgdlab.tables.profile import sample_positions

QUANTILES = 300


def predicted_against_actual(
    actual: np.ndarray, predicted: np.ndarray, target: str, colour: str
) -> go.Figure:
    shown = sample_positions(len(actual), MOST_POINTS)
    ends = [actual[shown].min(), actual[shown].max()]
    traces = [dots(actual[shown], predicted[shown], colour), line(ends, ends, GREY, dash="dash", width=1.5)]
    x, y = axis(f"Actual {literal(target)}"), axis("Predicted")
    return figure(traces, x, y, 340, annotations=sample_note(len(shown), len(actual)))


def residuals(actual: np.ndarray, predicted: np.ndarray, target: str, colour: str) -> go.Figure:
    shown = sample_positions(len(actual), MOST_POINTS)
    ends = [predicted[shown].min(), predicted[shown].max()]
    errors = actual[shown] - predicted[shown]
    traces = [dots(predicted[shown], errors, colour), line(ends, [0, 0], GREY, dash="dash", width=1.5)]
    x, y = axis(f"Predicted {literal(target)}"), axis("Actual − predicted")
    return figure(traces, x, y, 340, annotations=sample_note(len(shown), len(actual)))


def quantile_plot(actual: np.ndarray, predicted: np.ndarray, target: str, colour: str) -> go.Figure:
    """Evenly spaced ranks of all the residuals, both extremes included, against a normal distribution."""
    errors = np.sort(actual - predicted)
    ranks = np.unique(np.linspace(0, len(errors) - 1, QUANTILES).round().astype(int))
    normal = np.array([NormalDist().inv_cdf((rank + 0.5) / len(errors)) for rank in ranks])
    expected = line(
        normal[[0, -1]], errors.mean() + errors.std() * normal[[0, -1]], GREY, dash="dash", width=1.5
    )
    x, y = axis("Normal quantile"), axis(f"Residual of {literal(target)}")
    note = sample_note(len(ranks), len(errors), "quantiles")
    return figure([dots(normal, errors[ranks], colour, opacity=0.8), expected], x, y, 340, annotations=note)
