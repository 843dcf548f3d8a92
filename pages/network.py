import streamlit as st

from sgdlab.app import navigation, waiting, widgets
from sgdlab.app.screens import inspection, training

workspace = navigation.enter_page()
results = workspace.results
dataset = widgets.heading("Sigmoid network", workspace)

training.controls(results)
run = inspection.shown_run(results)
if run is None:
    training.invitation(results)
    st.stop()

job = results.models[run.name]
if job.running:
    training.live(workspace, run.name)
    st.stop()
if job.error is not None:
    waiting.show_failure(job, "network")

if fit := run.fit:
    inspection.outcome(results, run)
    training.pictures(results, run)
    with widgets.open_tab("network_view", "What it learned", "Errors", "Runs", "Sizes") as tab:
        match tab:
            case "What it learned":
                inspection.learned(workspace, fit)
            case "Errors":
                widgets.error_charts(dataset, fit)
            case "Runs":
                inspection.runs(results, run)
            case "Sizes":
                inspection.sizes(results)
    inspection.snippet(workspace, run)
