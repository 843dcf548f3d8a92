"""What all charts share: one colour per model, escaping, and the frame of a figure."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sgdlab.phrases import shortened
from sgdlab.tables.encoders import CategoryEncoder, Encoder

# After Okabe and Ito's and Paul Tol's palettes for colour-blind readers; legible on white and on black.
COLOURS = {
    "ols": "#2F7FC1",
    "ridge": "#56B4E9",
    "lasso": "#009E73",
    "elastic_net": "#A6A13A",
    "sgd": "#E69F00",
    "plain": "#D55E00",
    "momentum": "#44AA99",
    "adam": "#8F7EE0",
    "network": "#CC79A7",
}
GREY = "#8A919C"
FAINT = "rgba(138, 145, 156, 0.35)"
DATA = "#6F8FAF"  # the table itself, as opposed to any model of it
UP, DOWN = "#3A9AD9", "#E8833A"
MOST_POINTS = 1_500


def literal(text: object, limit: int = 40) -> str:
    """Users' text for Plotly, which would otherwise read tags, entities and %{templates} in it."""
    text = shortened(text, 400)
    if len(text) > limit:  # the end of "column = level" is what tells features apart
        text = text[: (limit - 1) // 2] + "…" + text[-(limit // 2) :]
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def figure(traces: list[dict], x: dict, y: dict, height: int = 360, **layout: Any) -> go.Figure:
    # Margins are worked out here because Plotly finds its own by drawing the chart again, which doubles the time.
    longest_label = max((len(html.unescape(text)) for text in y.get("ticktext", [])), default=6)
    left = 14 + 6.5 * longest_label + 22 * bool(y["title"]["text"])
    frame = {
        "height": height,
        "margin": {"l": left, "r": 10, "t": 30, "b": 52},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "showlegend": False,
        "hovermode": "closest",
        "xaxis": x | {"automargin": "ticktext" in x},  # these may be turned on end
        "yaxis": y,
    }
    return go.Figure(traces, frame | layout)


def axis(title: str = "", **options: Any) -> dict:
    """`title` must already be escaped."""
    if options.get("type") == "log":
        options = {"exponentformat": "power", "minorloglabels": "none"} | options
    plain = {"automargin": False, "zeroline": False, "separatethousands": True, "exponentformat": "SI"}
    return {"title": {"text": title, "standoff": 12}, **plain, **options}


def labelled_axis(labels: Iterable[object], title: str = "", limit: int = 26, **options: Any) -> dict:
    """Labels at 0, 1, 2, …, so that Plotly neither merges equal ones nor reads them as numbers or dates."""
    texts = [literal(label, limit) for label in labels]
    return axis(
        title,
        tickvals=list(range(len(texts))),
        ticktext=texts,
        showgrid=False,
        ticklabelstandoff=4,
        **options,
    )


def column_axis(encoder: Encoder) -> dict:
    if isinstance(encoder, CategoryEncoder):
        return labelled_axis([*encoder.level_names, "(other)"], literal(encoder.name), 16)
    return axis(literal(encoder.name))


def on_column_axis(encoder: Encoder, values: np.ndarray, jitter: bool = False) -> np.ndarray:
    """An encoder's values as `column_axis` shows them."""
    if encoder.role == "date":
        return (values * 86_400).astype("datetime64[s]")
    if encoder.role == "category" and jitter:
        return values + np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
    return values


def line(
    x: Any, y: Any, colour: str, name: str = "", dash: str = "solid", width: float = 2.5, **rest: Any
) -> dict:
    style = {"color": colour, "dash": dash, "width": width}
    hover = {"name": name} if name else {"hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, **hover, **rest}


def dots(x: Any, y: Any, colour: str, size: float = 5, opacity: float = 0.55, **rest: Any) -> dict:
    marker = {"color": colour, "size": size, "opacity": opacity}
    hover = "%{x}, %{y}<extra></extra>"
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": marker,
        "hovertemplate": hover,
    } | rest


def sample_note(shown: int, total: int, what: str = "rows") -> list[dict]:
    """The annotation that owns up to drawing only some of the data."""
    if shown >= total:
        return []
    place = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "right", "yanchor": "bottom"}
    font = {"size": 11, "color": GREY}
    return [{"text": f"Showing {shown:,} of {total:,} {what}", "showarrow": False, "font": font, **place}]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
