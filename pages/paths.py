from sgdlab.app import navigation, widgets
from sgdlab.app.screens import paths

workspace = navigation.enter_page()
dataset = widgets.heading("Regularization paths", workspace)

l1_ratio, with_dots = paths.choose_penalty(dataset)
if path := paths.finished_path(workspace.results, l1_ratio):
    paths.outcome(dataset, path)
    paths.explore(workspace, path, with_dots)
    paths.features(dataset, path)
    paths.snippet(workspace, path)
