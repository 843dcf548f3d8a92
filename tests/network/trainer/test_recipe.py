"""What the default settings achieve."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.data import benchmark_matrix, generated_matrix
from sgdlab import SigmoidNetwork
from sgdlab.training.folds import Folds


@pytest.mark.parametrize("settings", [{}, {"epochs": 50}])  # only the first has ridge to fall back on
def test_large_raw_units_do_not_give_a_constant(settings):
    rng = np.random.default_rng(0)
    X = rng.uniform(500, 4000, (200, 1))
    y = 100 * X[:, 0] + rng.normal(0, 5000, 200)
    assert SigmoidNetwork(**settings).fit(X, y).score(X, y) > 0.99


def test_it_does_not_stop_on_the_early_plateau():
    X, new = np.random.default_rng(0).random((2, 500, 4))
    network = SigmoidNetwork().fit(X, np.sum((X - 0.5) ** 2, axis=1))
    assert network.score(new, np.sum((new - 0.5) ** 2, axis=1)) > 0.99


def test_a_linear_table_is_predicted_as_well_as_by_a_line():
    X, new, y, new_y = train_test_split(*generated_matrix(2300, 30), train_size=300, random_state=0)
    errors = [rmse(new_y, model.fit(X, y).predict(new)) for model in (SigmoidNetwork(), LinearRegression())]
    assert errors[0] < 1.02 * errors[1]


def test_pure_noise_is_not_learnt():
    X, new = np.random.default_rng(0).standard_normal((2, 200, 10))
    y = np.random.default_rng(1).standard_normal(200)
    assert SigmoidNetwork().fit(X, y).predict(new).std() < 0.25


def test_an_outlier_a_constant_column_and_a_rare_dummy_do_no_harm(surface):
    X, y = surface(1500)
    X = np.column_stack([X, np.resize([0.3, 0.1 + 0.2], 1500), np.arange(1500) < 2])
    X[5, 0] = 1e4
    network = SigmoidNetwork().fit(X[:500], y[:500])
    X[500:, 3] = 99
    assert rmse(y[500:], network.predict(X[500:])) < 4  # the noise alone is 3


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_units_do_not_matter(surface, scale):
    X, y = surface(300)
    network = SigmoidNetwork(16, 8).fit(X * scale, y * scale)
    X, y = surface(1000, seed=1)
    assert rmse(y, network.predict(X * scale) / scale) < 4


def test_held_out_errors_are_like_those_on_new_rows(surface):
    (X, y), (new, new_y) = surface(1000), surface(5000, seed=1)
    network = SigmoidNetwork().fit(X, y, Folds.random(1000))
    assert rmse(y, network.held_out_predictions_) == pytest.approx(
        rmse(new_y, network.predict(new)), rel=0.07
    )


def test_rows_of_one_fold_are_held_out_together():
    rng = np.random.default_rng(0)
    groups = np.arange(400) % 40
    X, y = rng.standard_normal((40, 5))[groups], rng.standard_normal(40)[groups]
    leaking, honest = (SigmoidNetwork().fit(X, y, folds) for folds in (Folds.random(400), Folds(groups % 10)))
    assert rmse(y, leaking.held_out_predictions_) < 0.3 * y.std()
    assert rmse(y, honest.held_out_predictions_) > 0.8 * y.std()


def test_in_time_order_the_latest_rows_are_validated_on_and_then_learnt():
    time = np.linspace(0, 1, 500)
    X, y = time[:, None], np.sin(12 * time)
    network = SigmoidNetwork(epochs=200).fit(X, y, Folds(np.arange(500) // 50, in_time_order=True))
    latest = ~np.isnan(network.held_out_predictions_)
    assert latest.tolist() == sorted(latest)
    assert rmse(y[latest], network.held_out_predictions_[latest]) > 0.1
    assert rmse(y[latest], network.predict(X[latest])) < 0.05


@pytest.mark.parametrize("rows", [5, 6, 11])
@pytest.mark.parametrize("in_time_order", [False, True])
def test_the_smallest_tables(surface, rows, in_time_order):
    X, y = surface(rows)
    network = SigmoidNetwork(2, 2).fit(X, y, Folds(np.arange(rows) * 2 // rows, in_time_order))
    assert np.isfinite(network.predict(X)).all()
    assert np.isfinite(network.held_out_predictions_[-1])


@pytest.mark.parametrize("name", ["yacht", "airfoil", "diabetes"])
def test_it_beats_gradient_boosting(reference_data, name):
    X, new, y, new_y = train_test_split(*benchmark_matrix(name), test_size=0.2, random_state=0)
    with threadpool_limits(1):  # its threads crawl on a busy machine
        peer = HistGradientBoostingRegressor().fit(X, y)
        assert rmse(new_y, SigmoidNetwork().fit(X, y).predict(new)) < rmse(new_y, peer.predict(new))
