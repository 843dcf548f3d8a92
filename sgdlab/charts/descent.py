"""SGD on its way to the exact fit."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import COLOURS, GREY, axis, dots, figure, labelled_axis, line, literal, translucent
from sgdlab.phrases import number

if TYPE_CHECKING:
    from sgdlab.linear.landscape import Plane
    from sgdlab.linear.sweep import StepSweep
    from sgdlab.models.race import Race

DASHES = {"sgd": "solid", "plain": "dash", "momentum": "dot", "adam": "dashdot"}
SYMBOLS = {"sgd": "circle", "plain": "square", "momentum": "diamond", "adam": "triangle-up"}
VERDICT_COLOURS = {"slow": "#56B4E9", "good": "#009E73", "noisy": "#E6C229", "divergent": "#D55E00"}
ROUNDING = 1e-16
FRAMES = 40


def race_chart(race: "Race", by_time: bool = False) -> go.Figure:
    traces = []
    for run in race.runs:
        x = 1000 * run.seconds_at_points if by_time else run.estimator.track_epochs_
        excess = np.maximum(run.excess, ROUNDING)
        hover = "%{y:.2e} above the optimum at %{x:,.3~f}"
        traces.append(line(x, excess, COLOURS[run.method], run.name, DASHES[run.method], hovertemplate=hover))
        if run.diverged:
            end = dots(x[-1:], excess[-1:], COLOURS[run.method], 13, 1, showlegend=False, cliponaxis=False)
            end["marker"]["symbol"] = "x"
            traces.append(end | {"mode": "markers+text", "text": ["diverged"], "textposition": "top right"})
    y = axis("Loss above the exact fit (relative)", type="log")
    return figure(
        traces, axis("Milliseconds" if by_time else "Epoch", rangemode="tozero"), y, 380, showlegend=True
    )


def contour_chart(race: "Race", plane: "Plane") -> go.Figure:
    """The runs' tracks over the exact loss, with a button that replays them epoch by epoch."""
    optimum = dots([0], [0], COLOURS[race.exact.model.kind], name="Exact fit")
    optimum["marker"] |= {"symbol": "star", "size": 16, "opacity": 1}

    def tracks(epoch: float) -> list[dict]:
        reached = [
            track[run.estimator.track_epochs_ <= epoch]
            for run, track in zip(race.runs, plane.tracks, strict=True)
        ]
        return [
            line(
                track[:, 0],
                track[:, 1],
                COLOURS[run.method],
                run.name,
                width=1.3,
                mode="lines+markers",
                marker={"size": 5, "symbol": SYMBOLS[run.method]},
            )
            for run, track in zip(race.runs, reached, strict=True)
        ]

    last = max(1, *(run.estimator.track_epochs_[-1] for run in race.runs))
    epochs = [0, *np.unique(np.geomspace(1, last, FRAMES).round().astype(int))]
    x = axis(literal(plane.x_label, 60), range=plane.x[[0, -1]], showgrid=False)
    y = axis(literal(plane.y_label, 60), range=plane.y[[0, -1]], showgrid=False)
    chart = figure([*tracks(last), _rings(plane), optimum], x, y, 520, showlegend=True, **_player(epochs))
    moving = list(range(len(race.runs)))
    chart.frames = [{"name": str(epoch), "data": tracks(epoch), "traces": moving} for epoch in epochs]
    return chart


def step_limit_chart(race: "Race") -> go.Figure:
    """Each run's step size as a multiple of the largest one that is stable for it."""
    runs = [run for run in race.runs if run.step_limit is not None]
    steps, limits = np.array([(run.estimator.step_size_, run.step_limit) for run in runs]).T
    ratios = steps / limits
    labels = [f"{number(step)} of {number(limit)}" for step, limit in zip(steps, limits, strict=True)]
    points = dots(ratios, list(range(len(runs))), GREY, 14, 1, mode="markers+text", text=labels)
    points |= {"textposition": "top center", "hoverinfo": "skip", "hovertemplate": None}
    points["marker"]["color"] = [COLOURS[run.method] for run in runs]
    low, high = min(0.01, *ratios) / 3, max(3, *ratios) * 3
    unstable = {"type": "rect", "x0": 1, "x1": high, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
    unstable |= {"fillcolor": translucent(VERDICT_COLOURS["divergent"], 0.15), "label": {"text": "unstable"}}
    x = axis(
        "Step size ÷ stability limit", type="log", range=np.log10([low, high]), dtick=1, exponentformat="none"
    )
    y = labelled_axis([run.name for run in runs], range=[len(runs) - 0.5, -0.8])
    return figure([points], x, y, 120 + 50 * len(runs), shapes=[unstable])


def sweep_chart(sweep: "StepSweep") -> go.Figure:
    traces = []
    for (verdict, colour), symbol in zip(
        VERDICT_COLOURS.items(), ("square", "circle", "diamond", "x"), strict=True
    ):
        batches, steps = np.nonzero(np.asarray(sweep.verdicts) == verdict)
        texts = [f"{verdict}: excess loss {number(excess, 2)}" for excess in sweep.excess[batches, steps]]
        points = dots(
            steps, batches, colour, 18, 1, name=verdict, text=texts, hovertemplate="%{text}<extra></extra>"
        )
        points["marker"]["symbol"] = symbol
        traces.append(points)
    x = labelled_axis([number(step, 2) for step in sweep.step_sizes], "Step size")
    return figure(traces, x, labelled_axis(sweep.batch_sizes, "Batch size"), 340, showlegend=True)


def _rings(plane: "Plane") -> dict:
    """The quadratic loss's contours are ellipses. They are drawn as lines, since playback hides a contour trace."""
    x, y = np.meshgrid(plane.x / np.ptp(plane.x), plane.y / np.ptp(plane.y))
    terms = np.column_stack([(x * x).ravel(), (x * y).ravel(), (y * y).ravel()])
    a, b, c = np.linalg.lstsq(terms, plane.excess.ravel())[0]
    curvatures, axes = np.linalg.eigh([[a, b / 2], [b / 2, c]])
    angles = np.append(np.linspace(0, 2 * np.pi, 121), np.nan)
    flattest = 1e-6 * curvatures[-1] + np.finfo(float).tiny  # a level valley's ellipse would have no end
    ellipse = axes / np.sqrt(np.maximum(curvatures, flattest)) @ [np.cos(angles), np.sin(angles)]
    points = np.hstack([size * ellipse for size in np.sqrt(plane.excess.max()) * 0.65 ** np.arange(12)])
    return line(points[0] * np.ptp(plane.x), points[1] * np.ptp(plane.y), translucent(GREY, 0.6), width=1)


def _player(epochs: list[int]) -> dict:
    def timing(milliseconds: int) -> dict:
        return {
            "frame": {"duration": milliseconds, "redraw": False},
            "transition": {"duration": 0},
            "mode": "immediate",
        }

    play = {"label": "Play", "method": "animate", "args": [None, timing(150)]}
    pause = {"label": "Pause", "method": "animate", "args": [[None], timing(0)]}
    steps = [
        {"label": str(epoch), "method": "animate", "args": [[str(epoch)], timing(0)]} for epoch in epochs
    ]
    below = {"y": -0.15, "yanchor": "top"}
    return {
        "updatemenus": [
            {
                "type": "buttons",
                "buttons": [play, pause],
                "direction": "right",
                "x": 0,
                "xanchor": "left",
                "showactive": False,
                **below,
            }
        ],
        "sliders": [
            {
                "steps": steps,
                "active": len(steps) - 1,
                "currentvalue": {"prefix": "Epoch "},
                "pad": {"l": 140},
                **below,
            }
        ],
    }
