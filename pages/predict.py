from sgdlab.app import navigation, widgets
from sgdlab.app.screens import predictions, ranking, sharing, what_if

workspace = navigation.enter_page()
choice = ranking.opened_model(workspace)
if choice is None:
    widgets.heading("Pick a model and predict", workspace)
    choice = ranking.choose_model(workspace, ranking.ranking(workspace.results))

if choice:
    with widgets.open_tab("predict_view", "New rows", "What if", "Save and share") as tab:
        match tab:
            case "New rows":
                predictions.new_rows(workspace, choice)
            case "What if":
                what_if.what_if(workspace, choice)
            case "Save and share":
                sharing.save_and_share(workspace, choice)
    sharing.snippet(workspace, choice)
