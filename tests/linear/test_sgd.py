"""The estimator's contract, for every method."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.data import generated_matrix
from sgdlab import InputError, SGDLinearRegression
from sgdlab.linear.descent import state, track

every_method = pytest.mark.parametrize("method", ["auto", "sgd", "momentum", "adam"])


@pytest.fixture
def table():
    return generated_matrix(700, 6)


@parametrize_with_checks([SGDLinearRegression(), SGDLinearRegression(method="sgd", epochs=30)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_finds_the_curve():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (300, 1))
    y = (X[:, 0] - 5) ** 2 + rng.normal(0, 0.1, 300)
    grid = {"polynomialfeatures__degree": [1, 2], "sgdlinearregression__reg_weight": [1.0, 0.0]}
    search = GridSearchCV(make_pipeline(PolynomialFeatures(), SGDLinearRegression()), grid).fit(X, y)
    assert list(search.best_params_.values()) == [2, 0.0]
    assert search.best_score_ > 0.999


@every_method
def test_the_seed_decides_the_result(table, method):
    first, again, other = (
        SGDLinearRegression(epochs=2, method=method, random_state=seed).fit(*table).coef_.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@every_method
@pytest.mark.parametrize("average", [False, True])
def test_history_and_track_describe_the_same_epochs(table, method, average):
    X, y = table
    model = SGDLinearRegression(epochs=12, reg_weight=0.1, method=method, average=average).fit(X, y)
    losses = [
        np.mean((X @ point[:-1] + point[-1] - y) ** 2) + 0.1 * np.sum((point[:-1] * X.std(axis=0)) ** 2)
        for point in model.track_
    ]
    assert model.track_epochs_.tolist() == list(range(13))
    assert [model.history_.initial_loss, *model.history_.loss] == pytest.approx(losses, rel=1e-11)
    assert model.track_[-1].tolist() == [*model.w, model.w0]


def test_a_long_track_is_thinned_evenly_and_keeps_both_ends(table, monkeypatch):
    whole = SGDLinearRegression(0.001, 203).fit(*table)
    monkeypatch.setattr(track, "MAX_POINTS", 25)
    thinned = SGDLinearRegression(0.001, 203).fit(*table)
    assert thinned.track_epochs_.tolist() == [*range(0, 203, 16), 203]
    assert np.array_equal(thinned.track_, whole.track_[thinned.track_epochs_])


@every_method
@pytest.mark.parametrize("average", [False, True])
def test_ten_epochs_and_ten_more_equal_twenty(method, average):
    X, y = generated_matrix(200, 90)  # so that even the self-tuning solver is still on its way
    settings = {"batch_size": 32, "method": method, "average": average}
    at_once = SGDLinearRegression(epochs=20, **settings).fit(X, y)
    halfway = SGDLinearRegression(epochs=10, warm_start=True, **settings).fit(X, y)
    resumed = pickle.loads(pickle.dumps(halfway)).fit(X, y)
    assert len(resumed.history_) == 20
    assert resumed.track_ == pytest.approx(at_once.track_, rel=1e-8 if method == "auto" else 0, abs=0)


@every_method
def test_a_warm_start_on_other_data_begins_at_the_same_model(table, method):
    X, y = table
    model = SGDLinearRegression(epochs=30, method=method, warm_start=True).fit(X[:300], y[:300])
    before = model.predict(X)
    model.set_params(step_size=1e-12, epochs=1).fit(X[300:], y[300:])
    assert model.predict(X) == pytest.approx(before, abs=1e-6)


def test_a_warm_start_refuses_other_columns_and_keeps_its_model(table):
    X, y = table
    model = SGDLinearRegression(warm_start=True).fit(X, y)
    before = model.predict(X)
    with pytest.raises(InputError, match="6 columns"):
        model.fit(X[:, :3], y)
    assert np.array_equal(model.predict(X), before)


@every_method
def test_a_callback_stops_training_and_keeps_the_weights(table, method):
    stopped = SGDLinearRegression(epochs=9, method=method).fit(*table, lambda p: len(p.history) == 2)
    assert stopped.history_.outcome == "stopped"
    assert np.array_equal(stopped.coef_, SGDLinearRegression(epochs=2, method=method).fit(*table).coef_)


@every_method
def test_splitting_an_epoch_gives_the_callback_turns_and_changes_nothing(table, method, monkeypatch):
    model = SGDLinearRegression(epochs=2, batch_size=16, method=method, schedule="decay")
    whole, fractions = model.fit(*table).coef_, []
    monkeypatch.setattr(state, "WORK_PER_CALL", 1000)
    assert np.array_equal(model.fit(*table, lambda p: fractions.append(p.fraction)).coef_, whole)
    assert len(fractions) > 10
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@every_method
@pytest.mark.parametrize("shape", [(100_000, 2), (5000, 100), (100, 5000)])
def test_memory_stays_under_one_copy_of_the_input(method, shape):
    X, y = generated_matrix(*shape)
    model = SGDLinearRegression(epochs=3, method=method).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes + y.nbytes
    assert len(pickle.dumps(model)) < X.nbytes / 4


@every_method
def test_a_constant_target_is_predicted(table, method):
    X, _ = table
    model = SGDLinearRegression(method=method).fit(X, np.full(len(X), 0.1))
    assert model.predict(X) == pytest.approx(0.1, rel=1e-12)


@pytest.mark.parametrize(
    "setting",
    [
        {"step_size": 0},
        {"step_size": "large"},
        {"epochs": 2.5},
        {"batch_size": 0},
        {"reg_weight": -1},
        {"method": "newton"},
        {"schedule": "cosine"},
        {"average": "yes"},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(table, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SGDLinearRegression(**setting).fit(*table)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("step_size", [1e-6, "auto"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_missing_values_are_refused_and_not_taken_for_divergence(table, standardize, step_size, value):
    X, y = table
    X[5, 2] = value
    model = SGDLinearRegression(step_size, method="sgd", standardize=standardize)
    with pytest.raises(InputError, match="NaN"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X[:1])
