"""One self-contained HTML file about a model. It fetches nothing, and its policy forbids trying."""

from collections.abc import Iterable
from dataclasses import asdict
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from sgdlab.charts import errors
from sgdlab.charts.bars import bars
from sgdlab.charts.style import COLOURS
from sgdlab.limits import MAX_COLUMNS
from sgdlab.models.evidence import Fit
from sgdlab.models.explanations import column_importance
from sgdlab.models.model import KINDS
from sgdlab.models.summaries import accuracy, describe, equation
from sgdlab.phrases import number
from sgdlab.tables.cautions import Caution
from sgdlab.tables.dataset import Dataset

POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 64rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; font-size: 1.25rem }
.lead { font-size: 1.2rem }
.wide, pre { overflow-x: auto; overflow-wrap: normal }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #dde2e9; text-align: right; white-space: nowrap }
th:first-child { text-align: left }
tbody th { font-weight: normal }
pre { background: #f4f6f9; padding: 1rem }
"""


def report(
    dataset: Dataset,
    fit: Fit,
    board: pd.DataFrame,
    source: str,
    notes: list[str],
    cautions: list[Caution],
    code: str,
) -> str:
    """`notes` are the reader's, and `code` is the Python that repeats the fit."""
    model, target = fit.model, dataset.target.name
    colour, (rows, actual, predicted) = COLOURS[model.kind], fit.unseen(dataset)
    importance = bars(column_importance(dataset, model), "Rise in RMSE when shuffled", colour)
    settings = {name: value for name, value in asdict(dataset.setup).items() if value not in (None, {})}
    sections = {
        "Take care": _list(caution.message for caution in cautions),
        "Scores": "<p>Models are ranked on validation rows; the test rows played no part.</p>"
        + _table(board),
        f"Errors on the {rows} rows": "".join(
            _chart(draw(actual, predicted, target, colour))
            for draw in (errors.predicted_against_actual, errors.residuals, errors.quantile_plot)
        ),
        "Which columns matter": _chart(importance),
        "Coefficients": ""
        if model.kind == "network"
        else f"<pre>{escape(equation(model, MAX_COLUMNS))}</pre>",
        "Data": _list([f"From {source}.", *notes, *dataset.notes]),
        "Settings": _list([describe(model), *(f"{name}: {value}" for name, value in settings.items())]),
        "Repeat this in Python": f"<pre>{escape(code)}</pre>",
    }
    title = escape(f"Predicting {target}")
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{STYLE}</style><script>{get_plotlyjs()}</script></head><body><h1>{title}</h1>"
        f'<p class="lead">{escape(f"{KINDS[model.kind]} {accuracy(model)}")}</p>'
        + "".join(f"<h2>{heading}</h2>{body}" for heading, body in sections.items() if body)
        + "</body></html>"
    )


def _list(sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>"


def _table(frame: pd.DataFrame) -> str:
    shown = frame.rename_axis(None)
    table = shown.to_html(escape=True, border=0, na_rep="–", float_format=lambda value: number(value, 4))
    return f'<div class="wide">{table}</div>'


def _chart(chart: go.Figure) -> str:
    chart.update_layout(template="plotly_white")
    return chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
