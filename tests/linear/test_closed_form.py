from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.closed_form import correct_digits, nist_sets, peak_copies
from benchmarks.data import benchmark_matrix, generated_matrix
from sgdlab import ClosedFormRegression, InputError


def exact_ridge(X, y, reg_weight=0, fit_intercept=True):
    """[intercept, weights] by Gauss-Jordan elimination in fractions, with no rounding at all."""
    A = np.frompyfunc(Fraction, 1, 1)(np.column_stack([np.ones(len(y)), X, y]))
    system = A[:, :-1].T @ A / len(y)
    for j in range(1, len(system)):
        system[j, j] += Fraction(reg_weight)
    system = system if fit_intercept else system[1:, 1:]
    for j in range(len(system)):
        system[j] /= system[j, j]
        for i in set(range(len(system))) - {j}:
            system[i] -= system[i, j] * system[j]
    return np.append([] if fit_intercept else [0], system[:, -1].astype(float))


def parameters(model):
    return np.append(model.intercept_, model.coef_)


@parametrize_with_checks([ClosedFormRegression(), ClosedFormRegression(0.01, standardize=False)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search():
    x = np.linspace(-1, 1, 60)[:, None]
    pipeline = make_pipeline(PolynomialFeatures(2), ClosedFormRegression())
    search = GridSearchCV(pipeline, {"closedformregression__reg_weight": [10.0, 0.0]}).fit(x, x[:, 0] ** 2)
    assert search.best_params_ == {"closedformregression__reg_weight": 0.0}
    assert search.predict([[3.0]]) == pytest.approx(9)


@pytest.mark.parametrize("standardize", [True, False])
def test_certified_digits(reference_data, standardize):
    sets = nist_sets()
    assert len(sets) == 11
    for name, (X, y, certified) in sets.items():
        model = ClosedFormRegression(standardize=standardize, fit_intercept=certified["intercept"]).fit(X, y)
        assert correct_digits(model, certified) >= (7 if name == "Filip" else 13), name
        assert model.rank_ == X.shape[1]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("reg_weight", [0, 1e-12, 0.1])
@pytest.mark.parametrize("closeness", [1, 1e-3, 1e-7, 1e-9])
def test_matches_exact_fractions_however_collinear(closeness, reg_weight, fit_intercept):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 1)) + closeness * rng.normal(size=(30, 4)) + 3) * [1e-8, 1, 1e3, 1e9]
    y = rng.normal(size=30)
    model = ClosedFormRegression(reg_weight, standardize=False, fit_intercept=fit_intercept).fit(X, y)
    np.testing.assert_allclose(parameters(model), exact_ridge(X, y, reg_weight, fit_intercept), rtol=1e-12)


@pytest.mark.parametrize("shape", [(50, 3), (60_000, 40), (700, 320), (20, 20), (30, 3000)])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_matches_scikit_learn_ridge(shape, fit_intercept, standardize):
    X, y = generated_matrix(*shape)
    scale = X.std(axis=0) if standardize else 1
    peer = Ridge(0.3 * len(y), fit_intercept=fit_intercept, solver="svd").fit(X / scale, y)
    model = ClosedFormRegression(0.3, standardize=standardize, fit_intercept=fit_intercept).fit(X, y)
    np.testing.assert_allclose(model.coef_ * scale, peer.coef_, atol=1e-9 * np.abs(peer.coef_).max())
    assert model.intercept_ == pytest.approx(peer.intercept_, rel=1e-8)


@pytest.mark.parametrize(("rows", "columns", "rank"), [(40, 8, 5), (10, 30, 9), (10, 30, 4), (12, 12, 11)])
@pytest.mark.parametrize("standardize", [True, False])
def test_takes_the_least_norm_solution(rows, columns, rank, standardize):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns)) * rng.uniform(0.1, 10, columns) + 50
    y = rng.normal(size=rows)
    scale = X.std(axis=0) if standardize else 1
    expected = np.linalg.pinv((X - X.mean(axis=0)) / scale, rcond=1e-10) @ (y - y.mean()) / scale
    model = ClosedFormRegression(standardize=standardize).fit(X, y)
    np.testing.assert_allclose(model.coef_, expected, atol=1e-10)
    assert (model.rank_, list(model.dependent_)) == (rank, list(range(columns)))


@pytest.mark.parametrize("shift", [2, 1e6])
@pytest.mark.parametrize("reg_weight", [0, 1e-9])
@pytest.mark.parametrize("standardize", [True, False])
def test_names_a_column_that_is_another_plus_a_constant(shift, reg_weight, standardize):
    X = np.random.default_rng(2).normal(size=(200, 4)) * [1e-3, 1e9, 1, 1]
    X[:, 3] = X[:, 2] + shift
    model = ClosedFormRegression(reg_weight, standardize=standardize).fit(X, 1e3 * X[:, 0] + 6 * X[:, 2])
    assert (model.rank_, list(model.dependent_)) == (3, [2, 3])
    np.testing.assert_allclose(model.coef_[2:], 3, rtol=1e-3)


def test_names_the_small_part_of_a_total():
    X = np.random.default_rng(3).normal(size=(500, 4)) * [1e7, 1, 1, 1]
    X[:, 3] = X[:, 0] + X[:, 1]
    assert list(ClosedFormRegression().fit(X, X[:, 2]).dependent_) == [0, 1, 3]


def test_a_wide_table_can_still_have_an_independent_column():
    rng = np.random.default_rng(4)
    X = np.column_stack([rng.normal(size=8), np.ones(8), rng.normal(size=(8, 3)) @ rng.normal(size=(3, 10))])
    model = ClosedFormRegression().fit(X, 2 * X[:, 0])
    assert (list(model.constant_), list(model.dependent_)) == ([1], list(range(2, 12)))
    np.testing.assert_allclose(model.coef_, [2] + [0] * 11, atol=1e-12)


def test_dependences_of_a_real_table(reference_data):
    X, y = benchmark_matrix("ames_housing")
    model = ClosedFormRegression().fit(X, y)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    assert model.rank_ == np.linalg.matrix_rank(Z) < X.shape[1]
    assert np.linalg.matrix_rank(Z[:, model.dependent_]) - len(model.dependent_) == model.rank_ - X.shape[1]
    for column in model.dependent_:
        assert np.linalg.matrix_rank(np.delete(Z, column, axis=1)) == model.rank_


def test_rounding_is_constant_but_a_tiny_spread_is_not():
    rng = np.random.default_rng(5)
    signal = rng.normal(size=100)
    X = np.column_stack([rng.choice([0.1 + 0.2, 0.3], 100), 1 + 1e-10 * signal])
    model = ClosedFormRegression().fit(X, signal)
    assert list(model.constant_) == [0]
    np.testing.assert_allclose(model.coef_, [0, 1e10], rtol=1e-6)


@pytest.mark.parametrize("rows", [60, 60_000])
def test_timestamps_give_the_slope_to_full_precision(rows):
    rng = np.random.default_rng(6)
    seconds = 1.7e9 + np.sort(rng.uniform(0, 60, rows))
    y = 0.25 * (seconds - 1.7e9) + rng.normal(size=rows)
    x = seconds - 1.7e9  # exact
    slope = (x - x.mean()) @ (y - y.mean()) / np.sum((x - x.mean()) ** 2)
    assert ClosedFormRegression().fit(seconds[:, None], y).coef_[0] == pytest.approx(slope, rel=1e-14, abs=0)


def test_without_an_intercept_a_constant_column_is_kept():
    X = np.column_stack([np.full(20, -4.0), np.arange(20.0), np.zeros(20)])
    y = 8 + 3 * X[:, 1]
    model = ClosedFormRegression(fit_intercept=False).fit(X, y)
    np.testing.assert_allclose(parameters(model), [0, -2, 3, 0])
    assert list(model.constant_) == [2]
    scale = [4, X[:, 1].std()]
    shrunk = ClosedFormRegression(0.5, fit_intercept=False).fit(X, y).coef_[:2] * scale
    np.testing.assert_allclose(shrunk, exact_ridge(X[:, :2] / scale, y, 0.5, fit_intercept=False)[1:])


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (5, 2), (3, 9)])
def test_with_nothing_that_varies_it_predicts_the_mean(shape):
    y = np.arange(1.0, shape[0] + 1)
    model = ClosedFormRegression().fit(np.full(shape, 0.1), y)
    np.testing.assert_allclose(parameters(model), [y.mean()] + [0] * shape[1])
    assert model.rank_ == 0


@pytest.mark.parametrize("shape", [(20, 3), (3, 20), (400, 310)])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("spoilt", [0, 1])
def test_refuses_values_it_cannot_square(shape, value, spoilt):
    data = generated_matrix(*shape)
    data[spoilt].flat[1] = value
    with pytest.raises(InputError, match=r"NaN|infinity"):
        ClosedFormRegression().fit(*data)


def test_refuses_bad_settings_and_a_text_target():
    X, y = generated_matrix(10, 2)
    with pytest.raises(InputError, match="reg_weight"):
        ClosedFormRegression(-1).fit(X, y)
    with pytest.raises(InputError, match="standardize"):
        ClosedFormRegression(standardize="no").fit(X, y)
    with pytest.raises(InputError, match="not text"):
        ClosedFormRegression().fit(X, pd.Series(list("abcdefghij")))


def test_refuses_a_table_too_large_for_memory(monkeypatch):
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "100")
    with pytest.raises(InputError, match="fewer features"):
        ClosedFormRegression().fit(np.zeros((1000, 1000)), np.zeros(1000))


@pytest.mark.parametrize("shape", [(100_000, 20), (100, 20_000)])
def test_needs_far_less_than_a_copy_of_the_table(shape):
    X, y = generated_matrix(*shape)
    X[:, 1] = X[:, 0] + 1e-7 * X[:, 1]
    X[1] = X[0]  # with the line above, forces the slowest route
    ClosedFormRegression().fit(X, y)
    assert peak_copies(lambda: ClosedFormRegression().fit(X, y), X) < 0.3
