from sgdlab.app import navigation, session, widgets
from sgdlab.app.screens import paths

navigation.ensure_navigation()
workspace = session.current_workspace()
dataset = widgets.heading("Regularization paths", workspace)

l1_ratio, with_dots = paths.choose_penalty(dataset)
if path := paths.finished_path(workspace.results, l1_ratio):
    paths.outcome(dataset, path)
    paths.explore(workspace, path, with_dots)
    paths.features(dataset, path)
    paths.snippet(workspace, path)
