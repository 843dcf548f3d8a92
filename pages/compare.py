from sgdlab.app import navigation, widgets
from sgdlab.app.screens import inference, race

workspace = navigation.enter_page()
results = workspace.results
dataset = widgets.heading("SGD against the closed form", workspace)

if finished := race.finished_race(results, race.choose_settings()):
    race.outcome(workspace, finished)
    with widgets.open_tab(
        "compare_view", "Coefficients", "Tracks", "Step size", "Errors", "Inference"
    ) as tab:
        match tab:
            case "Coefficients":
                race.coefficients(workspace, finished)
            case "Tracks":
                race.tracks(results, finished)
            case "Step size":
                race.step_sizes(results, finished)
            case "Errors":
                widgets.error_charts(dataset, finished.exact)
            case "Inference":
                inference.inference(results, finished)
    race.snippet(workspace, finished)
