from sgdlab.app import navigation, widgets
from sgdlab.app.screens import predictions, ranking, sharing, what_if

workspace = navigation.enter_page()
widgets.heading("Pick a model and predict", workspace)

board = ranking.ranking(workspace.results)
if choice := ranking.choose_model(workspace, board):
    with widgets.open_tab("predict_view", "New rows", "What if", "Save and share") as tab:
        match tab:
            case "New rows":
                predictions.new_rows(workspace, choice)
            case "What if":
                what_if.what_if(workspace, choice)
            case "Save and share":
                sharing.save_and_share(workspace, choice)
    sharing.snippet(workspace, choice)
