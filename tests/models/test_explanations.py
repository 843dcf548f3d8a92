import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sgdlab
from sgdlab.models.explanations import Probe, column_importance, column_shares, partial_dependence
from sgdlab.models.fitting import fit_dataset


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(size=1000), "noise": rng.random(1000), "g": rng.choice(list("uv"), 1000)}
    )
    return frame.assign(y=3 * frame["a"] + 2 * (frame["g"] == "v"))


def test_importance_is_the_rise_in_error_that_theory_gives(frame):
    dataset = sgdlab.prepare(frame, "y", test_size=0.5)
    importance = column_importance(dataset, fit_dataset(dataset, "ols").model)
    assert list(importance.index) == ["a", "g", "noise"]
    assert_allclose(importance, [3 * 2**0.5, 2**0.5, 0], atol=0.3)


def test_partial_dependence_of_a_linear_model_is_its_slope(frame):
    dataset = sgdlab.prepare(frame, "y")
    probe, predict = (
        Probe.of(dataset, dataset.split.train, 100),
        fit_dataset(dataset, "ols").model.predict_matrix,
    )
    curve = partial_dependence(predict, probe, [0])
    assert_allclose(np.diff(curve.predictions) / np.diff(curve.grids[0]), 3)
    assert_allclose(np.abs(np.diff(partial_dependence(predict, probe, [0, 2]).predictions, axis=1)), 2)


def test_a_linear_models_shares_are_weight_times_distance_from_the_mean(frame):
    row = pd.DataFrame({"a": [2.0], "noise": [0.5], "g": ["v"]})
    average, shares = column_shares(sgdlab.fit(frame, "y", "ols", test_size=0), row)
    assert average == pytest.approx(frame["y"].mean())
    assert_allclose(shares, [3 * (2 - frame["a"].mean()), 0, 2 * (frame["g"] == "u").mean()], atol=1e-9)


@pytest.mark.parametrize(
    "options", [{"model": "network", "epochs": 5}, {"log_target": True, "interactions": True}]
)
def test_shares_add_up_to_the_prediction(houses, options):
    model = sgdlab.fit(houses, "price", **options)
    average, shares = column_shares(model, houses[3:4])
    assert average + shares.sum() == pytest.approx(model.predict(houses[3:4])[0])
