"""Conventions, settings and refusals."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sgdlab import DivergenceError, InputError, SigmoidNetwork
from sgdlab.network.trainer import rows
from sgdlab.training.folds import Folds
from sgdlab.training.optimisers import METHODS

GIVEN = {"step_size": 0.01, "epochs": 5, "batch_size": 32, "reg_weight": 0.0}


@parametrize_with_checks([SigmoidNetwork(8, 4, epochs=30), SigmoidNetwork(**GIVEN | {"epochs": 30})])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search(surface):
    pipeline = make_pipeline(StandardScaler(), SigmoidNetwork(k=4, epochs=30))
    search = GridSearchCV(pipeline, {"sigmoidnetwork__m": [1, 16]}, cv=2).fit(*surface(600))
    assert search.best_params_ == {"sigmoidnetwork__m": 16}


def test_the_seed_decides_the_result(surface):
    X, y = surface(100)
    first, again, other = (SigmoidNetwork(8, 4, random_state=seed).fit(X, y).predict(X) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_result_is_one_network(surface):
    network = SigmoidNetwork(7, 3, epochs=4).fit(*surface(100))
    assert [W.shape for W in network.coefs_] == [(3, 7), (7, 3), (3, 1)]
    assert [b.shape for b in network.intercepts_] == [(7,), (3,), (1,)]
    assert len(network.history_.loss) == len(network.history_.validation_loss) == 4


def test_with_every_setting_given_it_runs_once_on_all_rows(surface):
    reports = []
    network = SigmoidNetwork(**GIVEN, method="momentum").fit(*surface(100), callback=reports.append)
    assert network.settings_ == GIVEN | {"method": "momentum", "schedule": "constant"}
    assert {report.stage for report in reports} == {"Training"}
    assert len(network.history_) == 5
    assert not network.history_.validation_loss
    assert np.isnan(network.held_out_predictions_).all()


def test_losses_are_in_the_targets_units(surface):
    X, y = surface(400)
    network = SigmoidNetwork(**GIVEN | {"step_size": 1e-9}).fit(X, y, Folds.random(400))
    errors, held_out = (network.predict(X) - y) ** 2, ~np.isnan(network.held_out_predictions_)
    assert network.history_.initial_loss == pytest.approx(y.var())
    assert network.history_.loss[-1] == pytest.approx(errors[~held_out].mean(), rel=1e-4)
    assert network.history_.validation_loss[-1] == pytest.approx(errors[held_out].mean(), rel=1e-4)


def test_a_larger_penalty_gives_smaller_weights(surface):
    fits = [
        SigmoidNetwork(**GIVEN | {"epochs": 30, "reg_weight": w}).fit(*surface(300)) for w in (0, 1e-3, 1)
    ]
    norms = [sum(np.sum(W**2) for W in fit.coefs_) for fit in fits]
    assert norms == sorted(norms, reverse=True)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_with_its_automatic_step(surface, method):
    network = SigmoidNetwork(16, 8, method=method, reg_weight=0).fit(*surface(500, noise=0))
    assert network.score(*surface(500, noise=0, seed=1)) > 0.8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("batch_size", [16, 1000])
def test_divergence_names_a_step_that_is_stable(surface, method, batch_size):
    X, y = surface(200)
    network = SigmoidNetwork(step_size=1e3, epochs=1, batch_size=batch_size, reg_weight=0, method=method)
    with pytest.raises(DivergenceError) as raised:
        network.fit(X, y)
    network.set_params(step_size=raised.value.stable_step, epochs=100).fit(X, y)
    assert network.score(X, y) > 0.1


def test_a_large_table_trains_alike_without_being_copied(surface, monkeypatch):
    X, y = surface(500)
    copied = SigmoidNetwork(**GIVEN).fit(X, y, Folds.random(500))
    monkeypatch.setattr(rows, "COPY_VALUES", 0)
    streamed = SigmoidNetwork(**GIVEN).fit(X, y, Folds.random(500))
    np.testing.assert_array_equal(streamed.predict(X), copied.predict(X))


def test_training_memory_is_a_fraction_of_a_large_table():
    X = np.random.default_rng(0).random((400_000, 25))
    y, network = X.sum(axis=1), SigmoidNetwork(**GIVEN | {"epochs": 1, "batch_size": 256})
    network.fit(X[:99], y[:99])
    tracemalloc.start()
    network.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3


def test_the_fitted_estimator_keeps_no_copy_of_the_table():
    X = np.random.default_rng(0).random((5000, 100))
    assert len(pickle.dumps(SigmoidNetwork(2, 2, epochs=1).fit(X, X[:, 0]))) < X.nbytes / 10


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1.0], [2.0]], [1, 2], "at least 5 rows"),
        (np.eye(6), [0.3, 0.1 + 0.2] * 3, "target is constant"),
        (np.eye(6), list("abcdef"), "text"),
        (np.ones((6, 2)), range(6), "feature is constant"),
        (np.empty((6, 0)), range(6), "0 feature"),
        (np.diag([np.nan] * 6), range(6), "NaN"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(X, y, cause):
    with pytest.raises(InputError, match=cause):
        SigmoidNetwork().fit(X, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"m": 0},
        {"k": 2.5},
        {"step_size": -1},
        {"epochs": 0},
        {"batch_size": "all"},
        {"reg_weight": np.nan},
        {"method": "newton"},
        {"schedule": None},
        {"warm_start": "yes"},
        {"random_state": -1},
    ],
)
def test_bad_settings_are_named(surface, setting):
    with pytest.raises(InputError, match=f"^{next(iter(setting))} must"):
        SigmoidNetwork(**setting).fit(*surface(20))


def test_a_network_beyond_the_limits_is_refused(surface, monkeypatch):
    with pytest.raises(InputError, match="limit is 5,000,000"):
        SigmoidNetwork(10**6, 10**6).fit(*surface(20))
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1")
    with pytest.raises(InputError, match="memory"):
        SigmoidNetwork(1000, 1000).fit(*surface(20))
