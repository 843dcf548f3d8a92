"""The default solver lands on the exact answer, with no tuning."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from benchmarks.data import WIDE_SHAPE, benchmark_matrix, benchmark_names, generated_matrix
from sgdlab import ClosedFormRegression, InputError, SGDLinearRegression
from sgdlab.linear.descent import self_tuning
from sgdlab.linear.descent.sketch import sketch_size

pytestmark = pytest.mark.filterwarnings("error")


def excess(model, X, y):
    """Relative to the optimum that LAPACK finds, for a model with the default scaling and intercept."""
    Z, ridge = (X - X.mean(axis=0)) / X.std(axis=0), np.sqrt(len(X) * model.reg_weight) * np.eye(X.shape[1])
    best = np.linalg.lstsq(np.vstack([Z, ridge]), np.append(y - y.mean(), np.zeros(len(ridge))), 1e-10)[0]
    optimum = np.mean((Z @ best + y.mean() - y) ** 2) + model.reg_weight * best @ best
    weights = model.coef_ * X.std(axis=0)
    return (np.mean((model.predict(X) - y) ** 2) + model.reg_weight * weights @ weights) / optimum - 1


def assert_matches_closed_form(X, y, tolerance=1e-4, batch_size=128, shuffle=True, **shared):
    model = SGDLinearRegression(batch_size=batch_size, shuffle=shuffle, **shared).fit(X, y)
    exact = ClosedFormRegression(**shared).fit(X, y)
    size = np.maximum(X.std(axis=0), 1e-9 * np.abs(X[0]))
    assert np.abs((model.coef_ - exact.coef_) * size).max() <= tolerance * np.abs(exact.coef_ * size).max()
    assert model.predict(X) == pytest.approx(exact.predict(X), abs=tolerance * y.std())
    return model


def with_target(X, seed=1):
    rng = np.random.default_rng(seed)
    return X, X @ rng.standard_normal(X.shape[1]) + rng.standard_normal(len(X))


@pytest.mark.parametrize("reg_weight", [0.0, 1e-4])
def test_every_benchmark_table_from_a_sketch_of_at_most_half_its_rows(reference_data, reg_weight):
    assert len(benchmark_names()) == 18
    for name in benchmark_names():
        X, y = benchmark_matrix(name)
        model = SGDLinearRegression(reg_weight=reg_weight).fit(X, y)
        assert abs(excess(model, X, y)) < 1e-9, name
        assert len(model.history_) <= 20, name
        assert sketch_size(*X.shape, model._state.sketch_level) <= len(X) / 2, name


def test_it_descends_instead_of_jumping_to_the_answer():
    X, y = generated_matrix(2000, 20)
    excesses = [excess(SGDLinearRegression(epochs=epochs).fit(X, y), X, y) for epochs in (1, 2, 3)]
    assert excesses[0] > 10 * excesses[1] > 100 * excesses[2] > 1e-10


def test_given_epochs_all_run_and_stay_at_the_optimum():
    X, y = generated_matrix(500, 10)
    model = SGDLinearRegression(epochs=300).fit(X, y)
    assert len(model.history_) == 300
    assert np.diff(model.history_.loss).max() < 1e-13
    assert model.coef_ == pytest.approx(ClosedFormRegression().fit(X, y).coef_, rel=1e-10)


def test_a_column_in_thousands():
    rng = np.random.default_rng(0)
    X = rng.uniform(500, 4000, (200, 1))
    assert_matches_closed_form(X, 100 * X[:, 0] + rng.normal(0, 1000, 200), 1e-9)


@pytest.mark.parametrize("rows", [100, 100_000])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_penalty_means_the_same_as_in_the_closed_form(rows, standardize):
    assert_matches_closed_form(*generated_matrix(rows, 6), 1e-5, reg_weight=0.3, standardize=standardize)


def test_highly_correlated_columns_reach_the_coefficients_and_not_only_the_loss():
    rng = np.random.default_rng(0)
    X = 0.1 * rng.standard_normal((1000, 16)) + 0.99**0.5 * rng.standard_normal((1000, 1))
    assert_matches_closed_form(*with_target(X), 2e-5)


@pytest.mark.parametrize("oddity", ["rare category", "outlier"])
def test_a_few_extreme_rows_cost_no_more_than_an_epoch(oddity):
    X = np.random.default_rng(0).standard_normal((20_000, 8))
    ordinary = assert_matches_closed_form(*with_target(X))
    if oddity == "outlier":
        X[7] *= 100
    else:
        X[:, 0] = np.arange(len(X)) < 5
    assert len(assert_matches_closed_form(*with_target(X)).history_) <= len(ordinary.history_) + 1


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("rows", [20, 50_000])
def test_dependent_columns_get_the_solution_of_least_norm(standardize, rows):
    X, y = with_target(np.random.default_rng(0).poisson(3, (rows, 5)) * [1, 1, 1, 1, 30.0])
    X[:, 3], X[:, 4] = X[:, 2] + 2, 30 * X[:, 0] - X[:, 1]
    assert_matches_closed_form(X, y, standardize=standardize)


def test_a_difference_between_all_but_equal_columns_is_used():
    rng = np.random.default_rng(0)
    common, difference = rng.standard_normal((2, 500))
    X = np.column_stack([common, common + 1e-8 * difference])
    assert_matches_closed_form(X, difference + rng.normal(0, 0.1, 500))


def test_a_column_constant_up_to_rounding_is_left_out_and_a_tiny_one_is_used():
    rng = np.random.default_rng(0)
    signal = rng.standard_normal(300)
    X = np.column_stack([rng.choice([0.1 + 0.2, 0.3], 300), 1e-10 * signal])
    assert SGDLinearRegression().fit(X, 2 * signal).coef_ == pytest.approx([0, 2e10], rel=1e-9, abs=0)


@pytest.mark.parametrize("method", ["auto", "sgd"])
def test_timestamps_that_span_a_minute(method):
    seconds = np.random.default_rng(0).integers(0, 60 * 1024, 500) / 1024
    model = SGDLinearRegression(method=method).fit(1.7e9 + seconds[:, None], 3 * seconds)
    assert model.coef_[0] == pytest.approx(3, rel=1e-13)


@pytest.mark.parametrize("standardize", [False, True])
def test_without_an_intercept_a_constant_column_takes_its_place(standardize):
    X, y = generated_matrix(400, 4)
    X[:, 2], X[:, 3] = -5, 0
    shared = {"reg_weight": 0.1, "standardize": standardize, "fit_intercept": False}
    model = assert_matches_closed_form(X, y + 10, **shared)
    assert model.coef_[2] != 0
    assert model.coef_[3] == model.intercept_ == 0


@pytest.mark.parametrize("shape", [WIDE_SHAPE, (150, 150), (300, 100), (1200, 600), (3, 2), (2, 9)], ids=str)
@pytest.mark.parametrize("reg_weight", [0.0, 1e-4])
def test_wide_square_and_tiny_tables(shape, reg_weight):
    assert_matches_closed_form(*generated_matrix(*shape), reg_weight=reg_weight)


def test_smooth_spectra_with_more_columns_than_rows():
    X = np.random.default_rng(0).standard_normal((60, 401)).cumsum(axis=1).cumsum(axis=1)
    assert_matches_closed_form(*with_target(X), reg_weight=1e-6)


@pytest.mark.parametrize("seed", range(60))
def test_random_awkward_tables_and_settings(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([30, 129, 400, 2000]), rng.choice([1, 3, 20])
    X = rng.standard_t(rng.choice([1.5, 30]), (rows, columns)) + rng.choice([0, 30]) * rng.random((rows, 1))
    X[:, 1::3] = rng.random(X[:, 1::3].shape) < 2 / rows
    X, y = with_target(X, seed)
    assert_matches_closed_form(
        (X + rng.choice([0, 100])) * 10 ** rng.uniform(-2, 2, columns),
        y,
        1e-3,
        batch_size=rng.choice([1, 16, 128, 10_000]),
        shuffle=seed % 5 > 0,
        reg_weight=rng.choice([0, 1e-3, 10]),
        standardize=seed % 3 > 0,
        fit_intercept=seed % 4 > 0,
    )


def test_running_out_of_epochs_is_not_silent(monkeypatch):
    monkeypatch.setattr(self_tuning, "MAX_EPOCHS", 2)
    with pytest.warns(ConvergenceWarning, match="after 2 epochs"):
        SGDLinearRegression().fit(*generated_matrix(500, 10))


def test_a_sketch_that_does_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1")
    with pytest.raises(InputError, match="fewer columns"):
        SGDLinearRegression().fit(*generated_matrix(3000, 400))
