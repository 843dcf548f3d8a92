import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sgdlab
from sgdlab.models.file import to_bytes
from sgdlab.models.model import KINDS

TABS = {
    "compare": ["Coefficients", "Tracks", "Step size", "Errors", "Inference"],
    "network": ["What it learned", "Errors", "Runs", "Sizes"],
    "predict": ["New rows", "What if", "Save and share"],
}


@pytest.fixture
def in_folder_with_houses(houses, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    houses.to_csv("houses.csv", index=False)


def run_snippet(app):
    names = {}
    exec(next(code.value for code in app.code if code.value.startswith("import sgdlab")), names)
    return names


def awkward_tables():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    wide = pd.DataFrame(rng.normal(size=(30, 80))).add_prefix("f")
    return {
        "one feature, no noise": pd.DataFrame({"x": x, "y": 2 * x + 1}),
        "six rows": pd.DataFrame({"x": x[:6], "y": x[6:12]}),
        "more features than rows": wide.assign(y=wide["f0"] + 0.1 * x[:30]),
        "a category and a date": pd.DataFrame(
            {"c": list("abc") * 20, "d": pd.date_range("2020", periods=60), "y": x}
        ),
        "dependent columns": pd.DataFrame(
            {"a": x, "b": x + 2, "c": rng.normal(size=60), "y": x + rng.normal(size=60)}
        ),
    }


@pytest.mark.parametrize("table", awkward_tables())
@pytest.mark.parametrize("test_share", [0, 20])
def test_every_view_works_on_awkward_tables(app, table, test_share):
    app.upload("Upload a table", "t.csv", awkward_tables()[table]).set(
        "slider", "Share of rows to test on", test_share
    )
    app.open("network", net_epochs=20).click("Train")
    for page, tabs in TABS.items():
        for tab in tabs:
            assert not app.open(page, **{f"{page}_view": tab}).error
            assert app.get("plotly_chart")
    for penalty in ("ridge", "lasso", "elastic_net"):
        assert "validation RMSE" in app.open("paths", penalty=penalty).lead


def test_compare_opens_with_both_kinds_of_sgd(app):
    app.open("compare")
    assert app.lead.startswith("Self-tuning SGD reached the exact fit in ")
    assert "Plain SGD did not reach the exact fit" in app.lead
    assert app.messages("info")[0].startswith("**Plain SGD.**")


@pytest.mark.parametrize("tab", TABS["compare"])
def test_divergence_is_explained(app, tab):
    app.open("compare", step=1.0, scale=False, reg_weight=0.5, compare_view=tab)
    assert "Plain SGD diverged in epoch 1" in app.lead
    assert "step" in app.messages("error")[0]


def test_the_compare_snippet_repeats_the_page(houses_app, in_folder_with_houses):
    houses_app.set("toggle", "Log target", True)
    houses_app.open("compare", methods=["sgd", "plain", "momentum", "adam"], reg_weight=0.02, decay=True)
    race, names = houses_app.results.recall("race"), run_snippet(houses_app)
    assert_array_equal(names["exact"].coef_, race.exact.model.coefficients[1:])
    assert len(race.runs) == 4
    for run in race.runs:
        assert_array_equal(names[run.method].coef_, run.estimator.coef_)


@pytest.mark.parametrize("penalty", ["ridge", "elastic_net"])
def test_the_paths_snippet_repeats_the_page(houses_app, in_folder_with_houses, penalty):
    houses_app.open("paths", penalty=penalty)
    assert_array_equal(run_snippet(houses_app)["path"].cv_error, houses_app.results.recall("path").cv_error)


def test_the_slider_refits_nothing_and_its_value_can_be_kept_or_carried(app):
    path = app.open("paths").results.recall("path")
    assert path.reg_weights[app.widget("select_slider", "λ").value] == path.best
    app.set("select_slider", "λ", 30).click("Keep as a model")
    assert app.results.recall("path") is path
    assert list(app.results.models.values())[-1].result.model.settings == {"reg_weight": path.reg_weights[30]}
    app.click("Use in Compare")
    assert app.results.recall("race").settings.reg_weight == path.reg_weights[30]


def test_the_network_beats_a_line_on_hills_and_its_snippet_repeats_it(start_app):
    app = start_app(sample="surface").open("network", m=24, k=12).click("Train")
    assert app.lead.startswith("The network is better than the linear model")
    assert app.lead.endswith("more than noise.")
    (run,) = app.results.networks.values()
    assert run_snippet(app)["model"].scores == run.fit.model.scores


def test_runs_continue_and_stay_listed(app):
    app.open("network", net_epochs=5, network_view="Runs").click("Train")
    (run,) = app.results.networks.values()
    app.click("Continue")
    assert len(run.network.history_) > 5
    app.set("number_input", "First layer, m", 4).click("Train")
    assert list(app.dataframe[0].value["Run"])[1:] == ["Network 1 (64×32)", "Network 2 (4×32)"]


def test_the_size_sweep_draws_a_heat_map(app):
    app.open("network", net_epochs=2, network_view="Sizes").click("Train").click("Try 16 sizes")
    assert json.loads(app.get("plotly_chart")[-1].proto.spec)["data"][0]["type"] == "heatmap"


def test_one_click_fits_the_standard_set(houses_app, in_folder_with_houses):
    board = houses_app.open("predict").click("Fit the standard set").dataframe[0].value
    assert set(board["Model"]) == {*KINDS.values(), "Network 1 (64×32)", "Always predict the mean"} - {
        "Network"
    }
    assert board["Validation RMSE"].is_monotonic_increasing
    assert houses_app.widget("selectbox", "Model").value == board["Model"][0]

    houses_app.set("selectbox", "Model", "Lasso").set("toggle", "Refit on all rows", True)
    model = houses_app.results.recall("choice").model
    assert (model.kind, model.training_rows) == ("lasso", 400)
    assert_array_equal(run_snippet(houses_app)["model"].coefficients, model.coefficients)


def test_rows_without_a_target_can_be_filled_in(app):
    assert app.open("predict").messages("info") == ["Predicted 2 rows; 2 flagged for care."]


def test_a_saved_model_predicts_without_its_table(app, houses):
    model = sgdlab.fit(houses, "price")
    app.open("predict").upload("Model file", "mine.json", to_bytes(model)).upload(
        "Upload new rows", "new.csv", houses
    )
    assert_array_equal(app.results.recall("predictions").table["predicted price"], model.predict(houses))
    app.upload("Upload new rows", "less.csv", houses.drop(columns="age"))
    assert "no column “age”" in app.messages("error")[0]
    assert "“price”" in app.lead
    app.click("Close this model").upload("Model file", "other.json", b"{}")
    assert any("not an sgdlab model" in message for message in app.messages("error"))


def test_what_if_follows_an_edit(houses_app):
    houses_app.open("predict", predict_view="What if").set("number_input", "Start from row", 3)
    houses_app.set("number_input", "area", 200.0)
    row = houses_app.workspace.frame.iloc[[2]].assign(area=200.0)
    assert f"{houses_app.results.recall('choice').model.predict(row)[0]:,.0f}" in houses_app.subheader[
        1
    ].value.replace("\\", "")
