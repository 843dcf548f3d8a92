"""Data page: a first fit, cautions, and how the target goes with the columns."""

import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.navigation import page_named
from sgdlab.app.text import literal
from sgdlab.app.waiting import result_of
from sgdlab.app.workspace import Workspace
from sgdlab.charts.bars import bars
from sgdlab.charts.columns import relation_chart, target_histogram
from sgdlab.charts.errors import predicted_against_actual
from sgdlab.charts.style import COLOURS, DATA
from sgdlab.models.summaries import accuracy, dominant_error
from sgdlab.phrases import quoted


def first_fit(workspace: Workspace) -> None:
    results = workspace.results
    dataset = results.dataset
    fit = result_of(results.model("Ridge", "ridge"), "first-fit")
    if fit is None:
        return
    widgets.lead(f"A linear model {accuracy(fit.model)}")
    _, actual, predicted = fit.unseen(dataset)
    widgets.chart(
        predicted_against_actual(actual, predicted, dataset.target.name, COLOURS["ridge"]), "first-fit"
    )
    if note := dominant_error(dataset, fit):
        st.caption(literal(note))
    with st.container(horizontal=True):
        st.page_link(page_named("compare"), label="Compare SGD with the exact fit")
        st.page_link(page_named("network"), label="Try the network")
        st.page_link(page_named("predict"), label="Predict new rows")


def target_and_relations(workspace: Workspace) -> None:
    results = workspace.results
    dataset, related = results.dataset, results.relations
    target = dataset.target.name

    def draw() -> list:
        strengths = pd.Series(
            {relation.encoder.name: round(100 * relation.strength) for relation in related[:8]}
        )
        return [
            target_histogram(dataset.actual[dataset.split.train], target),
            bars(strengths, "% explained alone", DATA),
            *(relation_chart(relation, target, len(dataset.y)) for relation in related[:3]),
        ]

    histogram, strongest, *scatters = results.remember("target charts", None, draw)
    st.header(literal(f"What goes with {quoted(target)}"), anchor=False)
    left, right = st.columns(2)
    with left:
        widgets.label("Its distribution")
        widgets.chart(histogram, "target")
    with right:
        widgets.label("Its strongest relations")
        widgets.chart(strongest, "strengths")
    with st.grid(3, min_column_width=280):
        for position, scatter in enumerate(scatters):
            widgets.chart(scatter, f"relation-{position}")
