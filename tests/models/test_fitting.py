from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sgdlab
from benchmarks.data import table_index
from sgdlab.models.file import to_bytes
from sgdlab.models.fitting import fit_dataset
from sgdlab.models.model import KINDS


@pytest.mark.parametrize(
    ("kind", "options", "peer"),
    [
        ("ols", {}, LinearRegression()),
        ("ridge", {"reg_weight": 0.3}, Ridge(0.3 * 400)),
        ("sgd", {"reg_weight": 0.3}, Ridge(0.3 * 400)),
        ("lasso", {"reg_weight": 80}, ElasticNet(40, l1_ratio=1, tol=1e-12)),
        ("elastic_net", {"reg_weight": 1, "l1_ratio": 0.5}, ElasticNet(0.75, l1_ratio=1 / 3, tol=1e-12)),
    ],
)
def test_linear_models_agree_with_scikit_learn(houses, kind, options, peer):
    data = sgdlab.prepare(houses, "price", test_size=0)
    expected = make_pipeline(StandardScaler(), peer).fit(data.X, data.y).predict(data.X)
    assert_allclose(
        sgdlab.fit(houses, "price", kind, test_size=0, **options).predict(houses), expected, rtol=1e-4
    )


def test_scores_agree_with_scikit_learn(houses):
    model = sgdlab.fit(houses, "price")
    test = houses.iloc[sgdlab.prepare(houses, "price").split.test]
    scores, pair = model.scores["test"], (test["price"], model.predict(test))
    expected = (
        metrics.root_mean_squared_error(*pair),
        metrics.mean_absolute_error(*pair),
        metrics.r2_score(*pair),
        80,
    )
    assert (scores.rmse, scores.mae, scores.r_squared, scores.rows) == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_changing_the_test_rows_changes_nothing_but_the_test_scores(houses, kind):
    houses["constant"], houses["code"] = 1.0, np.arange(400) % 7
    choices = {"log_target": True, "interactions": kind == "ridge", "squares": kind == "ridge"}
    test = sgdlab.prepare(houses, "price").split.test
    changed = houses.copy()
    changed.loc[test, ["area", "age", "city", "constant", "code"]] = [1e6, np.nan, "Atlantis", 5.0, 999]
    changed.loc[test, "sold"], changed.loc[test, "price"] = pd.Timestamp("1990-01-01"), -5.0

    models = [sgdlab.fit(frame, "price", kind, **choices) for frame in (houses, changed)]
    assert models[0].scores.pop("test") != models[1].scores.pop("test")
    assert to_bytes(models[0]) == to_bytes(models[1])


@pytest.mark.parametrize("kind", ["ridge", "network"])
def test_a_log_target_is_reported_in_its_own_units(kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 2, 3000)})
    frame["y"] = np.exp(5 + frame["x"] + rng.normal(0, 0.6, 3000))
    model = sgdlab.fit(frame, "y", kind, log_target=True)
    true_mean = np.exp(5 + 1 + 0.6**2 / 2)
    assert model.predict(pd.DataFrame({"x": [1.0]}))[0] == pytest.approx(true_mean, rel=0.06)
    assert model.scores["test"].rmse > 100
    assert model.predict_interval(frame)[0].min() > 0


def test_a_log_target_may_hold_zeros():
    frame = pd.DataFrame({"x": np.linspace(0, 3, 50), "y": np.expm1(np.linspace(0, 3, 50))})
    model = sgdlab.fit(frame, "y", "ols", log_target=True, test_size=0)
    assert_allclose(model.predict(frame), frame["y"], atol=1e-9)


def test_sgd_that_ends_early_is_validated_as_it_is(houses):
    crawling = sgdlab.fit(houses, "price", "sgd", step_size=0.001, epochs=2)
    assert crawling.settings["epochs"] == 2
    assert crawling.scores["validation"].rmse == pytest.approx(crawling.scores["test"].rmse, rel=0.25)
    assert (
        crawling.scores["validation"].rmse > 2 * sgdlab.fit(houses, "price", "sgd").scores["validation"].rmse
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [6, 9, 25])
def test_tiny_tables_fit(kind, rows):
    frame = pd.DataFrame({"x": np.arange(rows) * 0.5, "y": np.arange(rows) * 2 + np.sin(np.arange(rows))})
    assert np.isfinite(sgdlab.fit(frame, "y", kind).predict(frame)).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("split", "column"), [("time", "sold"), ("group", "city")])
def test_every_model_takes_every_split(houses, kind, split, column):
    assert sgdlab.fit(houses, "price", kind, split=split, split_column=column).scores["test"].r_squared > 0.6


def test_a_callback_stops_a_fit(houses):
    with pytest.raises(CancelledError):
        fit_dataset(sgdlab.prepare(houses, "price"), "sgd", lambda progress: True, reg_weight=0)


def test_columns_need_not_be_named_with_text():
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 3)), index=range(100, 0, -2))
    model = sgdlab.fit(frame, 2)
    assert_array_equal(model.predict(frame), model.predict(frame[[1, 0]]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": "forest"}, "model must be one of"),
        ({"alpha": 1}, "no setting “alpha”"),
        ({"reg_weight": -1}, "0 or more"),
    ],
)
def test_wrong_settings_are_named(houses, arguments, cause):
    with pytest.raises(sgdlab.InputError, match=cause):
        sgdlab.fit(houses, "price", **arguments)


@pytest.mark.parametrize("position", range(23))
def test_every_reference_table_fits_with_every_model_given_only_its_target(reference_data, position):
    entry = list(table_index().values())[position]
    frame = sgdlab.read_table(reference_data / "tables" / entry["file"]).frame
    dataset = sgdlab.prepare(frame, entry["target"])
    assert set(entry["not_features"]) - {"train"} <= {
        n for n, guess in dataset.roles.items() if guess.role == "ignored"
    }
    for kind in KINDS:
        model = fit_dataset(dataset, kind).model
        assert np.isfinite(model.predict_interval(frame)).all()
        assert model.scores["test"].r_squared > 0.15, kind


def test_the_published_prostate_test_error(reference_data):
    frame = sgdlab.read_table(reference_data / "tables" / "prostate.csv").frame
    model = sgdlab.fit(frame, "lpsa", "ols", split="column", split_column="train")
    assert model.scores["test"].rmse ** 2 == pytest.approx(0.521, abs=5e-4)
