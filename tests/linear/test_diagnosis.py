from contextlib import suppress

import numpy as np
import pytest

from benchmarks.data import generated_matrix
from sgdlab import ClosedFormRegression, DivergenceError, SGDLinearRegression
from sgdlab.linear.diagnosis import diagnose
from sgdlab.linear.landscape import Landscape


def diagnosis_of(X, y, callback=None, **settings):
    model = SGDLinearRegression(**settings)
    with suppress(DivergenceError):
        model.fit(X, y, callback)
    exact = ClosedFormRegression().fit(X, y)
    return diagnose(model, Landscape(X, y, 0.0, exact.coef_, exact.intercept_, model.standardize))


@pytest.mark.parametrize(
    ("settings", "verdict", "advice"),
    [
        ({}, "exact", "nothing to change"),
        ({"epochs": 1}, "slow", "automatic"),
        ({"method": "sgd", "schedule": "decay"}, "close", "close enough"),
        ({"step_size": 1e-4, "epochs": 20}, "slow", "raise the step size"),
        ({"step_size": 1e-4, "epochs": 2}, "slow", "more epochs"),
        ({"method": "sgd", "standardize": False}, "slow", "Standardise"),
        ({"step_size": 0.03, "batch_size": 4, "epochs": 20}, "noisy", "decay"),
        ({"step_size": 0.03, "batch_size": 4, "epochs": 2}, "noisy", "average"),
        ({"step_size": 0.2, "method": "adam"}, "noisy", "smaller step"),
        ({"step_size": 1.0}, "diverged", "above the stability limit"),
        ({"step_size": 0.01, "standardize": False}, "diverged", "Standardise"),
    ],
    ids=str,
)
def test_each_kind_of_run_gets_its_verdict_and_cure(settings, verdict, advice):
    diagnosis = diagnosis_of(*generated_matrix(1024, 10), **settings)
    assert diagnosis.verdict == verdict
    assert advice in diagnosis.advice


def test_a_stopped_run():
    diagnosis = diagnosis_of(*generated_matrix(1024, 10), callback=lambda progress: True)
    assert diagnosis.verdict == "stopped"
    assert "1 full epoch" in diagnosis.advice


def test_correlated_columns_are_named_as_the_cause_of_slowness():
    rng = np.random.default_rng(0)
    X = 0.03 * rng.standard_normal((512, 8)) + rng.standard_normal((512, 1))
    y = 30 * (X[:, 0] - X[:, 1]) + rng.standard_normal(512)
    assert "Correlated columns" in diagnosis_of(X, y, method="sgd", epochs=20).advice


def test_a_tiny_last_batch_is_named_as_the_cause_of_divergence():
    X = np.random.default_rng(0).standard_normal((129, 100))
    assert "only 1 row" in diagnosis_of(X, X[:, 0], step_size=0.2).advice
