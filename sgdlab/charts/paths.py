"""Coefficients and validation error along a regularization path."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import plotly.graph_objects as go

from sgdlab.charts.style import COLOURS, FAINT, GREY, axis, dots, figure, line, literal, translucent

if TYPE_CHECKING:
    from sgdlab.linear.path import RegularizationPath

# Features are told apart by the labels at their ends; the colours only help the eye along.
FEATURE_COLOURS = ["#4477AA", "#EE6677", "#228833", "#B8A530", "#3FB4DC", "#AA3377", "#EE7733", "#009988"]
MOST_FAINT_PATHS = 100
LABEL_LENGTH = 19
PATHS_DOMAIN = (0.36, 1.0)


class Validation(NamedTuple):
    """A path's validation as RMSE with a one-standard-error band, and the positions of its two chosen λ's."""

    errors: np.ndarray
    low: np.ndarray
    high: np.ndarray
    best: int
    one_se: int

    @classmethod
    def of(cls, path: "RegularizationPath") -> "Validation":
        assert path.cv_error is not None and path.cv_se is not None
        low, high = np.sqrt(np.maximum(path.cv_error - path.cv_se, 0)), np.sqrt(path.cv_error + path.cv_se)
        best, one_se = (int(np.argmax(path.reg_weights == chosen)) for chosen in (path.best, path.one_se))
        return cls(np.sqrt(path.cv_error), low, high, best, one_se)


def path_chart(
    path: "RegularizationPath", names: list[str], colour: str, sgd: dict[float, np.ndarray] | None = None
) -> go.Figure:
    """Standardised coefficients above the validation error, on one λ axis. `sgd` is coefficients by λ."""
    reg_weights, coefs, validation = path.reg_weights, path.coefs * path.spreads, Validation.of(path)
    # Rank by size around the useful λ's: the wild end of a path says little about a feature.
    near_best = np.abs(coefs[validation.best])
    ranked = np.argsort(-(near_best + 0.1 * np.abs(coefs).max(axis=0)), kind="stable")
    named, rest = ranked[: len(FEATURE_COLOURS)], ranked[len(FEATURE_COLOURS) :]

    faint = rest[np.unique(np.linspace(0, len(rest) - 1, min(len(rest), MOST_FAINT_PATHS)).astype(int))]
    every = np.unique([*range(0, len(reg_weights), 3), len(reg_weights) - 1])
    broken = np.vstack([coefs[np.ix_(every, faint)], np.full(len(faint), np.nan)]).T.ravel()
    traces = [line(np.tile([*reg_weights[every], np.nan], len(faint)), broken, FAINT, width=1)]
    for feature, shade in zip(named, FEATURE_COLOURS, strict=False):
        hover = f"{literal(names[feature], 80)}: %{{y:,.4~r}}<extra></extra>"
        traces.append(line(reg_weights, coefs[:, feature], shade, "path", width=2, hovertemplate=hover))
    if sgd:
        fits = np.array(list(sgd.values())) * path.spreads
        hover = "SGD: %{y:,.4~r}<extra></extra>"
        traces.append(dots(np.repeat(list(sgd), len(named)), fits[:, named].ravel(), COLOURS["sgd"], 7, 1))
        traces[-1]["hovertemplate"] = hover

    low, high = min(coefs.min(), 0), max(coefs.max(), 0)
    low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
    labels = _labels([names[feature] for feature in named], coefs[:, named], reg_weights, (low, high))
    x = axis("λ, weaker to the right", type="log", anchor="y2", range=np.log10(reg_weights[[0, -1]]))
    y = axis("Coefficient per standard deviation", domain=PATHS_DOMAIN, range=[low, high], zeroline=True)
    bottom, top = validation.low.min(), 1.05 * min(validation.high.max(), 2 * validation.errors[0])
    y2 = axis("Validation RMSE", domain=(0, 0.3), range=[bottom - 0.08 * (top - bottom), top])
    margin = {
        "l": 70,
        "t": 10,
        "b": 52,
        "r": 10 + 6 * min(LABEL_LENGTH, max(len(names[feature]) for feature in named)),
    }
    return figure(
        [*traces, *_validation_traces(reg_weights, validation, colour)],
        x,
        y,
        580,
        yaxis2=y2,
        annotations=labels,
        margin=margin,
    )


def marked_at(chart: go.Figure, reg_weight: float) -> go.Figure:
    """The same chart, changed in place, with a line at one λ: far quicker than drawing it again."""
    across = {"type": "line", "x0": reg_weight, "x1": reg_weight, "yref": "paper", "y0": 0, "y1": 1}
    chart.layout.shapes = [across | {"line": {"color": GREY, "width": 2}}]
    return chart


def freedom_chart(path: "RegularizationPath", colour: str) -> go.Figure:
    trace = line(
        path.reg_weights, path.degrees_of_freedom, colour, "λ", hovertemplate="%{y:.1f}<extra></extra>"
    )
    x = axis("λ", type="log", autorange="reversed")
    return figure([trace], x, axis("Effective degrees of freedom", rangemode="tozero"), 320)


def _validation_traces(reg_weights: np.ndarray, validation: Validation, colour: str) -> list[dict]:
    errors, edges = validation.errors, [*validation.high, *validation.low[::-1]]
    band = line([*reg_weights, *reg_weights[::-1]], edges, colour, width=0, fill="toself")
    band["fillcolor"] = translucent(colour, 0.2)
    curve = line(
        reg_weights, errors, colour, "RMSE", hovertemplate="%{y:,.4~r} at λ = %{x:.3~g}<extra></extra>"
    )
    chosen = [validation.best, validation.one_se]
    marks = dots(reg_weights[chosen], errors[chosen], colour, 11, 1, cliponaxis=False)
    marks |= {"mode": "markers+text", "text": ["best", "1 SE"], "textposition": ["top right", "bottom left"]}
    marks["marker"]["symbol"] = ["circle", "diamond"]
    return [trace | {"yaxis": "y2"} for trace in (band, curve, marks)]


def _labels(
    names: list[str], coefs: np.ndarray, reg_weights: np.ndarray, span: tuple[float, float]
) -> list[dict]:
    """Each path is named at its end or, if it ends at zero, at its peak."""
    places = [
        {"x": np.log10(reg_weights[at]), "y": coefs[at, i], "yshift": 8 if coefs[at, i] > 0 else -8}
        for i, at in enumerate(np.abs(coefs).argmax(axis=0))
    ]
    ending = np.flatnonzero(coefs[-1])
    for i, height in zip(
        ending, _spread_out(np.interp(coefs[-1, ending], span, [0, 1]), gap=0.045), strict=True
    ):
        places[i] = {"xref": "paper", "yref": "paper", "x": 1, "y": np.interp(height, [0, 1], PATHS_DOMAIN)}
        places[i] |= {"xanchor": "left", "yanchor": "middle"}
    return [
        {
            "text": literal(name, LABEL_LENGTH),
            "showarrow": False,
            "font": {"color": colour, "size": 11},
            **place,
        }
        for name, colour, place, path in zip(names, FEATURE_COLOURS, places, coefs.T, strict=False)
        if path.any()
    ]


def _spread_out(heights: np.ndarray, gap: float) -> np.ndarray:
    """The nearest heights within 0 to 1 that keep their order and stand `gap` apart."""
    order, steps = np.argsort(heights), gap * np.arange(len(heights))
    pushed_up = np.maximum.accumulate(heights[order] - steps)
    spread = np.empty(len(heights))
    spread[order] = np.minimum(pushed_up, 0.98 - steps.max(initial=0)) + steps
    return spread
