"""A model's predictions along one column, or over two, with the data beneath."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import (
    GREY,
    axis,
    column_axis,
    dots,
    figure,
    line,
    literal,
    on_column_axis,
    sample_note,
)

if TYPE_CHECKING:
    from sgdlab.models.explanations import Dependence


def dependence_chart(dependence: "Dependence", target: str, colour: str, rows: int) -> go.Figure:
    """`rows` is how many the drawn ones were sampled from."""
    encoders, actual = dependence.encoders, dependence.actual
    grids = [on_column_axis(*pair) for pair in zip(encoders, dependence.grids, strict=True)]
    values = [on_column_axis(*pair, jitter=True) for pair in zip(encoders, dependence.values, strict=True)]
    axes = [column_axis(encoder) for encoder in encoders]
    for encoder, options, grid in zip(encoders, axes, grids, strict=True):
        if encoder.role == "number":  # a far outlier would squash the rest
            options["range"] = grid[[0, -1]] + np.ptp(grid) * np.array([-0.02, 0.02])
    note = sample_note(len(actual), rows)
    if len(encoders) == 1:
        data = dots(values[0], actual, GREY, 4, 0.35)
        is_category = encoders[0].role == "category"
        curve = (
            dots(grids[0], dependence.predictions, colour, 14, 1)
            if is_category
            else line(grids[0], dependence.predictions, colour, "Predicted", width=3)
        )
        return figure([data, curve], axes[0], axis(literal(target)), 400, annotations=note)

    low, high = np.quantile(actual, [0.02, 0.98])
    surface = {"type": "heatmap", "x": grids[0], "y": grids[1], "z": dependence.predictions.T}
    surface |= {"coloraxis": "coloraxis", "hovertemplate": "%{z:,.4~r}<extra></extra>"}
    if all(encoder.role != "category" for encoder in encoders):
        surface["zsmooth"] = "best"
    data = dots(values[0], values[1], GREY, 6, 1, hoverinfo="skip", hovertemplate=None)
    data["marker"] |= {"color": actual, "coloraxis": "coloraxis", "line": {"width": 0.5, "color": "white"}}
    colours = {"colorscale": "Viridis", "cmin": low, "cmax": high}
    colours["colorbar"] = {"title": {"text": literal(target, 24), "side": "right"}, "thickness": 12}
    return figure([surface, data], axes[0], axes[1], 400, coloraxis=colours, annotations=note)
