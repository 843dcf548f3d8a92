from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, lars_path

from benchmarks.closed_form import peak_copies
from benchmarks.data import benchmark_matrix, generated_matrix
from sgdlab import ClosedFormRegression, InputError, regularization_path
from sgdlab.linear.held_out import held_out_predictions
from sgdlab.training.folds import Folds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def worst_violation(X, y, path, standardize=True):
    """Of the optimality conditions, over every λ and column, relative to the spreads of x and y."""
    X, y, spreads = X[:, path.spreads > 0], y - y.mean(), path.spreads[path.spreads > 0]
    scale = spreads if standardize else 1
    Z, weights = (X - X.mean(axis=0)) / scale, path.coefs[:, path.spreads > 0] * scale
    l1, l2 = (path.reg_weights[:, None] * share for share in (path.l1_ratio, 1 - path.l1_ratio))
    pulls = 2 * (y - weights @ Z.T) @ Z / len(y) - 2 * l2 * weights
    violations = np.where(weights != 0, np.abs(pulls - l1 * np.sign(weights)), np.abs(pulls) - l1)
    return (violations * scale / spreads).max(initial=0) / y.std()


def awkward_table(seed):
    """Any shape, with twins, sums, rare dummies, repeated rows, whole numbers and wild units."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(5, 60), rng.integers(4, 150 if seed % 2 else 20)
    X = rng.normal(size=(rows, columns)) + rng.choice([0, 1, 30, 1000]) * rng.normal(size=(rows, 1))
    X = X.round() if rng.random() < 0.3 else X
    for j in rng.integers(columns, size=rng.integers(columns)):
        a, b = X.T[rng.integers(columns, size=2)]
        X[:, j] = [a, -a, a + b, np.arange(rows) == rng.integers(rows), 3.0][rng.integers(5)]
    X[1] = X[rng.integers(2)]
    y = X[:, :3] @ rng.normal(size=3) + rng.choice([1e-9, 1]) * rng.normal(size=rows)
    return X * 10 ** rng.uniform(-2, 2, columns), y * 10 ** rng.uniform(-5, 5)


def gasoline(reference_data):
    frame = pd.read_csv(reference_data / "tables" / "gasoline_nir.csv")
    return frame.drop(columns="octane").to_numpy(), frame["octane"].to_numpy()


def refitted_predictions(X, y, reg_weight, l1_ratio, folds):
    predictions = np.full(len(y), np.nan)
    for fold in folds.validated:
        train, held = folds.training_mask(fold), folds.ids == fold
        scale = np.where(np.ptp(X[train], axis=0) > 0, X[train].std(axis=0), 1)
        model = elastic_net(reg_weight, l1_ratio) if l1_ratio else ClosedFormRegression(reg_weight)
        predictions[held] = model.fit(X[train] / scale, y[train]).predict(X[held] / scale)
    return predictions


def elastic_net(reg_weight, l1_ratio):
    alpha = reg_weight * (1 - l1_ratio / 2)
    return ElasticNet(alpha, l1_ratio=reg_weight * l1_ratio / 2 / alpha, tol=1e-13, max_iter=10**6)


def refitted_leave_one_out(X, y, reg_weight):
    model = ClosedFormRegression(reg_weight, standardize=False)
    fits = (model.fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] for i in range(len(y)))
    return (np.fromiter(fits, float) - y) ** 2


@pytest.mark.parametrize("shape", [(200, 8), (20, 50)])
@pytest.mark.parametrize("standardize", [True, False])
def test_ridge_path_is_the_closed_form(shape, standardize):
    X, y = generated_matrix(*shape)
    path = regularization_path(X, y, standardize=standardize)
    assert path.coefs.shape == (100, shape[1])
    assert (np.diff(path.reg_weights) < 0).all()
    assert path.entry_order.size == 0
    assert path.degrees_of_freedom[[0, -1]] == pytest.approx([0, min(shape[0] - 1, shape[1])], abs=0.05)
    for index in range(0, 100, 11):
        model = ClosedFormRegression(path.reg_weights[index], standardize=standardize).fit(X, y)
        np.testing.assert_allclose(path.coefs[index], model.coef_, rtol=1e-7)
        assert path.intercepts[index] == pytest.approx(model.intercept_)


@pytest.mark.parametrize("shape", [(100, 8), (15, 120)])
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0.02])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_single_fit_matches_scikit_learn(shape, l1_ratio, standardize):
    X, y = generated_matrix(*shape)
    scale = X.std(axis=0) if standardize else 1
    peer = elastic_net(0.2, l1_ratio).fit(X / scale, y)
    path = regularization_path(X, y, l1_ratio, [0.2], cv=None, standardize=standardize)
    np.testing.assert_allclose(path.coefs[0] * scale, peer.coef_, atol=1e-8)
    assert path.intercepts[0] == pytest.approx(peer.intercept_)
    assert (path.cv_error, path.cv_se, path.best, path.one_se, path.best_at_end) == (None,) * 5


@pytest.mark.parametrize("seed", [*range(40), 51, 201, 219, 447])
@pytest.mark.parametrize("l1_ratio", [1, 0.9, 0.05, 0])
def test_every_solution_is_optimal_on_awkward_tables(seed, l1_ratio):
    X, y = awkward_table(seed)
    standardize = seed % 3 > 0
    path = regularization_path(X, y, l1_ratio, cv=3, standardize=standardize)
    assert worst_violation(X, y, path, standardize) < 1e-9
    assert path.coefs[0].any() == (l1_ratio == 0)
    assert path.coefs[1].any()
    assert np.isfinite([path.cv_error, path.cv_se]).all()
    single = regularization_path(X, y, l1_ratio, path.reg_weights[[80]], None, standardize)
    assert worst_violation(X, y, single, standardize) < 1e-9


@pytest.mark.parametrize("l1_ratio", [1, 0.3])
@pytest.mark.parametrize("name", ["ames_housing", "gasoline_nir"])
def test_every_solution_is_optimal_on_hard_real_tables(reference_data, name, l1_ratio):
    X, y = gasoline(reference_data) if name == "gasoline_nir" else benchmark_matrix(name)
    path, folds = regularization_path(X, y, l1_ratio), Folds.random(len(y))
    assert worst_violation(X, y, path) < 1e-10
    assert path.best_at_end is None
    errors = (held_out_predictions(X, y, path.best, l1_ratio, folds) - y) ** 2
    assert errors.mean() == pytest.approx(path.cv_error.min(), rel=1e-6)


def test_entry_order_and_degrees_of_freedom():
    X, y = generated_matrix(60, 8, seed=3)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    lasso, mixed = regularization_path(X, y, 1), regularization_path(X, y, 0.4)
    assert list(lasso.entry_order) == list(lars_path(Z, y - y.mean(), method="lasso")[1])
    assert list(lasso.degrees_of_freedom) == list(np.count_nonzero(lasso.coefs, axis=1))
    for index in (20, 60):
        A = Z[:, mixed.coefs[index] != 0]
        hat = A @ np.linalg.solve(A.T @ A + 60 * 0.6 * mixed.reg_weights[index] * np.eye(A.shape[1]), A.T)
        assert mixed.degrees_of_freedom[index] == pytest.approx(hat.trace())


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_given_values_keep_their_order_and_zero_is_least_squares(l1_ratio):
    X, y = generated_matrix(50, 4)
    mixed, ordered = (regularization_path(X, y, l1_ratio, grid) for grid in ([0.1, 0, 2], [2, 0.1, 0]))
    assert list(mixed.reg_weights) == [0.1, 0, 2]
    np.testing.assert_allclose(mixed.coefs, ordered.coefs[[1, 2, 0]])
    np.testing.assert_allclose(mixed.cv_error, ordered.cv_error[[1, 2, 0]])
    np.testing.assert_allclose(mixed.coefs[1], ClosedFormRegression().fit(X, y).coef_)
    assert (mixed.best, mixed.one_se, mixed.degrees_of_freedom[1]) == (ordered.best, ordered.one_se, 4)


@pytest.mark.parametrize("seed", range(12))
def test_leave_one_out_equals_explicit_refits(seed):
    X, y = awkward_table(seed)
    path = regularization_path(X, y, standardize=False)
    for index in (10, 50, 80):
        errors = refitted_leave_one_out(X, y, path.reg_weights[index])
        assert path.cv_error[index] == pytest.approx(errors.mean(), rel=1e-5, abs=0)
        assert path.cv_se[index] == pytest.approx(errors.std(ddof=1) / len(y) ** 0.5, rel=1e-5, abs=0)


def test_leave_one_out_on_spectra_holds_only_the_scales_fixed(reference_data):
    X, y = gasoline(reference_data)
    path = regularization_path(X, y, reg_weights=[1, 1e-2, 1e-6, 0])
    expected = [refitted_leave_one_out(X / X.std(axis=0), y, value).mean() for value in path.reg_weights]
    np.testing.assert_allclose(path.cv_error, expected, rtol=1e-8)


def test_leave_one_out_without_a_penalty_copes_with_a_category_of_one_row():
    X, y = generated_matrix(30, 3)
    X[:, 2] = np.arange(30) == 4
    path = regularization_path(X, y, reg_weights=[0])
    assert path.cv_error[0] == pytest.approx(refitted_leave_one_out(X, y, 0).mean())


def test_leave_one_out_on_many_rows_matches_the_hat_matrix():
    X, y = generated_matrix(40_001, 5)
    A = np.column_stack([np.ones(len(y)), X / X.std(axis=0)])
    solved = np.linalg.solve(A.T @ A + 0.1 * (len(y) - 1) * np.diag([0, 1, 1, 1, 1, 1]), A.T)
    errors = (y - A @ (solved @ y)) / (1 - np.sum(A * solved.T, axis=1))
    path = regularization_path(X, y, reg_weights=np.full(100, 0.1))
    np.testing.assert_allclose(path.cv_error, np.mean(errors**2), rtol=1e-9)


@pytest.mark.parametrize("shape", [(90, 6), (24, 22), (24, 40)])
@pytest.mark.parametrize("in_time_order", [False, True])
@pytest.mark.parametrize(("reg_weight", "l1_ratio"), [(0, 0), (0.05, 0), (0.05, 1), (0.05, 0.5)])
def test_folds_equal_explicit_refits(shape, in_time_order, reg_weight, l1_ratio):
    X, y = generated_matrix(*shape)
    folds = Folds(np.minimum(np.arange(len(y)) * 5 // len(y), 3), in_time_order)
    X[:, 4] = np.arange(len(y)) >= len(y) - 2  # constant without the last fold
    X[-1, 5] = 1e9  # would swamp the other rows' spread if summaries were subtracted
    expected = refitted_predictions(X, y, reg_weight, l1_ratio, folds)
    np.testing.assert_allclose(held_out_predictions(X, y, reg_weight, l1_ratio, folds), expected, rtol=1e-6)

    errors = [np.mean((expected - y)[folds.ids == fold] ** 2) for fold in folds.validated]
    sizes = np.bincount(folds.ids)[folds.validated]
    mean = np.average(errors, weights=sizes)
    variance = np.average((errors - mean) ** 2, weights=sizes) / (len(errors) - 1)
    path = regularization_path(X, y, l1_ratio, [reg_weight], folds)
    assert (path.cv_error[0], path.cv_se[0]) == pytest.approx((mean, variance**0.5), rel=1e-6)


def test_folds_see_a_signal_in_the_difference_of_two_timestamps():
    rng = np.random.default_rng(0)
    start, duration = rng.uniform(1e9, 2e9, 300), rng.uniform(0, 5, 300)
    X, y = np.column_stack([start, start + duration]), duration + rng.normal(0, 0.01, 300)
    assert regularization_path(X, y, reg_weights=[0], cv=5).cv_error[0] == pytest.approx(1e-4, rel=0.3)


def test_fold_numbers_may_have_gaps():
    X, y = generated_matrix(30, 3)
    ids = np.arange(30) % 3
    plain, gapped = (regularization_path(X, y, cv=Folds(numbers)) for numbers in (ids, 7 + 1000 * ids))
    np.testing.assert_array_equal(plain.cv_error, gapped.cv_error)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_grid_brackets_the_best_value_or_says_that_it_does_not(l1_ratio, unit):
    X, y = generated_matrix(60, 20)
    path = regularization_path(X, y * unit, l1_ratio)
    best = path.cv_error.argmin()
    assert (path.best, path.best_at_end) == (path.reg_weights[best], None)
    assert path.one_se == path.reg_weights[path.cv_error <= path.cv_error[best] + path.cv_se[best]].max()
    assert regularization_path(X, X.sum(axis=1) * unit, l1_ratio).best_at_end == "smallest"
    unrelated = y - 0.99 * ClosedFormRegression().fit(X, y).predict(X)
    assert regularization_path(X, unrelated * unit, l1_ratio).best_at_end == "largest"


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("shape", [(12, 2), (4, 9)])
def test_a_constant_target_or_table_gives_zero_weights(l1_ratio, shape):
    X, y = generated_matrix(*shape)
    for data in [(X, np.full(len(y), 0.1)), (np.ones(shape), y)]:
        path = regularization_path(*data, l1_ratio)
        assert not path.coefs.any()
        assert path.best_at_end == "largest"
        np.testing.assert_allclose(path.intercepts, data[1].mean())


@pytest.mark.parametrize(("l1_ratio", "cv"), [(0, "auto"), (0, 4), (1, "auto"), (0.5, None)])
def test_the_callback_follows_the_work_and_can_stop_it(l1_ratio, cv):
    X, y = generated_matrix(20_000, 60)
    seen = []
    regularization_path(X, y, l1_ratio, cv=cv, callback=lambda progress: seen.append(progress.fraction))
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)
    with pytest.raises(CancelledError):
        regularization_path(X, y, l1_ratio, cv=cv, callback=lambda progress: progress.fraction > 0.5)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_the_number_of_cores_changes_nothing(l1_ratio, monkeypatch):
    X, y = generated_matrix(60_000, 30)
    paths = []
    for cores in (1, 5):
        monkeypatch.setattr("sgdlab.training.threads.CORES", cores)
        paths.append(regularization_path(X, y, l1_ratio))
    np.testing.assert_array_equal(paths[0].coefs, paths[1].coefs)
    np.testing.assert_array_equal(paths[0].cv_error, paths[1].cv_error)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_needs_far_less_than_a_copy_of_the_table(l1_ratio):
    X, y = generated_matrix(100_000, 20)
    regularization_path(X, y, l1_ratio)
    assert peak_copies(lambda: regularization_path(X, y, l1_ratio), X) < 0.3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"l1_ratio": 1.5}, "l1_ratio"),
        *[({"reg_weights": bad}, "reg_weights") for bad in ([], [-1], [np.nan], [[1]], "many")],
        *[({"cv": bad}, "cv must") for bad in (1, 11, 2.5, "loo", True)],
        ({"cv": Folds(np.zeros(10, int))}, "two folds"),
        ({"cv": Folds(np.arange(9))}, "each of the 10 rows"),
    ],
)
def test_refuses_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        regularization_path(*generated_matrix(10, 2), **settings)


def test_two_rows_are_too_few_to_validate():
    with pytest.raises(InputError, match="at least 3 rows"):
        regularization_path(*generated_matrix(2, 2))
