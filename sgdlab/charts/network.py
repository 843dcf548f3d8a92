"""The network: how it trains, what its weights look like, and which size suits."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import (
    COLOURS,
    DOWN,
    GREY,
    UP,
    axis,
    dots,
    figure,
    labelled_axis,
    line,
    literal,
    sample_note,
    translucent,
)
from sgdlab.phrases import number
from sgdlab.training.history import History

if TYPE_CHECKING:
    from sgdlab.network.sweep import SizeSweep
    from sgdlab.network.weights import NetworkWeights

CURVE_POINTS = 300
MOST_INPUTS = 16
MOST_UNITS = 64
MOST_EDGES = 110  # per layer
EDGE_STYLES = ((0.6, 0.25), (1.2, 0.45), (2.4, 0.8))  # width and opacity, from weak to strong


def learning_curves(history: History, linear_loss: float, target: str) -> go.Figure:
    traces, colour = [], COLOURS["network"]
    for name, losses, dash in (
        ("Training", history.loss, "dot"),
        ("Validation", history.validation_loss, "solid"),
    ):
        epochs = np.unique(np.linspace(0, len(losses) - 1, min(len(losses), CURVE_POINTS)).astype(int))
        traces.append(line(epochs + 1, np.sqrt(np.array(losses)[epochs]), colour, name, dash, 2))
    linear = np.sqrt(linear_loss)
    ends = [0, max(len(history), 1)]
    traces.append(line(ends, [linear, linear], COLOURS["ridge"], "Linear model", "dash", 2))
    # The first epochs' errors would squash the part of the curves that matters.
    errors = np.sqrt([linear_loss, *history.loss, *history.validation_loss])
    low, high = np.nanmin(errors), min(np.nanmax(errors), 1.3 * max(linear, np.nanmedian(errors)))
    y = axis(f"RMSE of {literal(target)}", range=[low - 0.08 * (high - low), high + 0.08 * (high - low)])
    return figure(traces, axis("Epoch"), y, 400, showlegend=True)


def diagram(weights: "NetworkWeights", names: list[str], spreads: np.ndarray) -> go.Figure:
    """The units that carry most weight and their strongest connections: blue is positive, orange negative."""
    W1, W2, W3 = weights.coefs
    W1 = W1 * (spreads / weights.input_scale)[:, None]  # per standard deviation, so that inputs compare
    second = np.abs(W3[:, 0])
    first = np.abs(W2) @ second
    strengths = [np.abs(W1) @ first, first, second, np.ones(1)]
    kept = [np.argsort(-strengths[0])[:MOST_INPUTS]]
    heights = [_heights(len(kept[0]))]
    traces, drawn = [], 0
    for layer, W in enumerate((W1, W2, W3)):
        units = np.argsort(-strengths[layer + 1])[:MOST_UNITS]
        pull = np.abs(W[np.ix_(kept[-1], units)]) ** 2 + 1e-30
        # A unit stands near those that feed it most, which untangles the lines.
        kept.append(units[np.argsort(-(heights[-1] @ pull) / pull.sum(axis=0))])
        heights.append(_heights(len(units)))
        shown = W[np.ix_(kept[-2], kept[-1])]
        traces += _edges(shown, layer, heights[-2], heights[-1])
        drawn += min(shown.size, MOST_EDGES)
    for layer, (units, height) in enumerate(zip(kept, heights, strict=True)):
        size = min(14, 340 / len(units)) * (
            0.6 + 0.5 * strengths[layer][units] / (strengths[layer].max() or 1)
        )
        nodes = dots([layer] * len(units), height, GREY, opacity=1, hoverinfo="skip", hovertemplate=None)
        nodes["marker"] |= {"size": size, "line": {"width": 0}}
        traces.append(nodes)
    layers = [f"{len(W1)} inputs", f"m = {len(W2)}", f"k = {len(W3)}", "output"]
    x = labelled_axis(layers, range=[-0.08, 3.2], fixedrange=True)
    y = axis(tickvals=heights[0], ticktext=[literal(names[unit], 20) for unit in kept[0]], showgrid=False)
    note = sample_note(drawn, W1.size + W2.size + W3.size, "weights, the strongest")
    return figure(traces, x, y | {"range": [-0.02, 1.02], "fixedrange": True}, 400, annotations=note)


def size_heat_map(sweep: "SizeSweep", target: str) -> go.Figure:
    errors = np.asarray(sweep.validation_rmse).T
    heat = {
        "type": "heatmap",
        "z": errors,
        "text": [[number(error, 4) for error in row] for row in errors],
        "texttemplate": "%{text}",
        "colorscale": "Viridis_r",
        "colorbar": {"title": {"text": f"Validation RMSE of {literal(target, 20)}", "side": "right"}},
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    return figure([heat], labelled_axis(sweep.ms, "m"), labelled_axis(sweep.ks, "k"))


def _heights(count: int) -> np.ndarray:
    return 1 - (np.arange(count) + 0.5) / count


def _edges(W: np.ndarray, layer: int, left: np.ndarray, right: np.ndarray) -> list[dict]:
    strongest = np.argsort(np.abs(W), axis=None)[-MOST_EDGES:]
    sources, targets = np.unravel_index(strongest, W.shape)
    values = W[sources, targets]
    grades = np.digitize(np.abs(values) / (np.abs(values).max() or 1), [0.35, 0.65])
    traces = []
    for grade, (width, opacity) in enumerate(EDGE_STYLES):
        for colour, sign in ((UP, values >= 0), (DOWN, values < 0)):
            chosen = sign & (grades == grade)
            y = np.column_stack(
                [left[sources[chosen]], right[targets[chosen]], np.full(chosen.sum(), np.nan)]
            )
            x = np.tile([layer, layer + 1, np.nan], chosen.sum())
            traces.append(line(x, y.ravel(), translucent(colour, opacity), width=width))
    return traces
