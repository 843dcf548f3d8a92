import streamlit as st

from sgdlab.app import links, navigation, warm_up, widgets
from sgdlab.app.screens import choices, columns, overview, source
from sgdlab.app.text import literal

workspace = navigation.enter_page()

st.title("sgdlab", anchor=False)
st.caption("Bring a table, choose a column to predict, and leave with predictions you can trust.")
controls, answer = st.columns([2, 3], gap="large")
with controls:
    source.choose_source(workspace)
    choices.choose_target(workspace)
    choices.choose_options(workspace)
links.write(workspace)

dataset = None
with answer, widgets.showing_errors(), st.spinner("Preparing the columns"):
    dataset = workspace.results.dataset

# On a cold server the fit comes last, since loading the trainers would hold up the first paint.
is_warm = warm_up.trainers_are_imported()
if dataset and is_warm:
    with answer:
        overview.first_fit(workspace)

source.warn_if_ambiguous(workspace)
if dataset:
    widgets.cautions(workspace)

source.show_table(workspace)
columns.edit_columns(workspace)
columns.choose_baseline(workspace)
if dataset:
    st.caption(literal(" ".join(dataset.notes)))
    overview.target_and_relations(workspace)

if dataset and not is_warm:
    with answer:
        overview.first_fit(workspace)
