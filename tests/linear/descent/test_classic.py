"""Plain SGD, momentum and Adam against naive NumPy loops; their automatic step; divergence."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from benchmarks.data import generated_matrix
from sgdlab import ClosedFormRegression, DivergenceError, SGDLinearRegression
from sgdlab.linear.descent import state
from sgdlab.training.batches import shuffle

METHODS = ["sgd", "momentum", "adam"]


def unit_table(rows=253, columns=5):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns)) + 0.5
    return X, X @ rng.standard_normal(columns) + 3 + rng.standard_normal(rows)


def naive(X, y, step, epochs, batch_size, reg_weight, *, method, schedule, average, fit_intercept):
    """The weights followed by the intercept."""
    A = np.column_stack([X, np.full(len(X), float(fit_intercept))])
    penalised = np.append(np.ones(X.shape[1]), 0)
    w, velocity, squares = np.zeros((3, A.shape[1]))
    rng, total, iterates = np.random.default_rng(0), epochs * -(-len(X) // batch_size), []
    for _ in range(epochs):
        order = np.arange(len(X))
        shuffle(order, rng)
        for rows in np.split(order, range(batch_size, len(X), batch_size)):
            gradient = 2 * A[rows].T @ (A[rows] @ w - y[rows]) / len(rows) + 2 * reg_weight * penalised * w
            t = len(iterates) + 1
            size = step * (1 - (t - 1) / total if schedule == "decay" else 1)
            if method == "momentum":
                gradient = velocity = 0.9 * velocity + gradient
            elif method == "adam":
                velocity, squares = 0.9 * velocity + 0.1 * gradient, 0.999 * squares + 0.001 * gradient**2
                gradient = velocity / (1 - 0.9**t) * np.sqrt(1 - 0.999**t) / (np.sqrt(squares) + 1e-8)
            w = w - size * gradient
            iterates.append(w)
    t = np.arange(1, total + 1)
    return np.average(iterates, axis=0, weights=t * (t + 1) * (t + 2)) if average else w


def test_the_textbook_loop_digit_for_digit():
    X, y = unit_table()
    w, w0 = np.zeros(5), 0.0
    for _ in range(10):
        for start in range(0, len(X), 100):
            batch, target = X[start : start + 100], y[start : start + 100]
            error = batch @ w + w0 - target
            w, w0 = w - 0.01 * (2 * batch.T @ error / len(batch) + 2 * 0.1 * w), w0 - 0.01 * 2 * error.mean()
    model = SGDLinearRegression(0.01, 10, 100, 0.1, standardize=False, shuffle=False).fit(X, y)
    assert [*model.w, model.w0] == pytest.approx([*w, w0], rel=1e-14, abs=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("batch_size", [1, 6, 7, 128, 1000])
@pytest.mark.parametrize(
    ("schedule", "average", "fit_intercept"),
    [("constant", False, True), ("decay", False, False), ("constant", True, True)],
)
def test_every_optimiser_equals_its_naive_loop(method, batch_size, schedule, average, fit_intercept):
    X, y = unit_table()
    options = {"method": method, "schedule": schedule, "average": average, "fit_intercept": fit_intercept}
    model = SGDLinearRegression(0.002, 3, batch_size, 0.1, standardize=False, **options).fit(X, y)
    assert [*model.w, model.w0] == pytest.approx(naive(X, y, 0.002, 3, batch_size, 0.1, **options), rel=1e-10)


def test_standardising_equals_the_same_run_on_standardised_data():
    X, y = generated_matrix(300, 4)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    inside = SGDLinearRegression(0.01, 5, 32, 0.1).fit(X, y)
    outside = SGDLinearRegression(0.01, 5, 32, 0.1, standardize=False).fit(Z, y - y.mean())
    assert inside.predict(X) == pytest.approx(outside.predict(Z) + y.mean(), rel=1e-11)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("calming", [{"schedule": "decay"}, {"average": True}], ids=str)
def test_a_calmed_run_nears_the_closed_form(method, calming):
    X, y = generated_matrix(2048, 8)
    model = SGDLinearRegression(reg_weight=0.05, method=method, **calming).fit(X, y)
    assert model.predict(X) == pytest.approx(ClosedFormRegression(0.05).fit(X, y).predict(X), abs=0.02)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(40))
def test_the_automatic_step_is_stable_on_awkward_tables(method, seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([5, 129, 257, 1500]), rng.choice([1, 4, 60])
    X = rng.standard_t(rng.choice([1, 30]), (rows, columns)) + rng.choice([0, 5]) * rng.random((rows, 1))
    X[:, 0] = np.arange(rows) < 2 if columns > 1 else X[:, 0]
    y = X @ rng.standard_normal(columns) + rng.standard_normal(rows)
    X *= 10 ** rng.uniform(-3, 3, columns)
    settings = {"batch_size": rng.choice([1, 16, 128]), "reg_weight": rng.choice([0, 100.0])}
    model = SGDLinearRegression(epochs=20, method=method, standardize=bool(seed % 2), **settings).fit(X, y)
    assert np.median(model.history_.loss) < 1.5 * model.history_.initial_loss


@pytest.mark.parametrize("method", METHODS)
def test_divergence_names_a_step_that_works_and_leaves_no_model(method):
    rng = np.random.default_rng(0)
    X = rng.uniform(500, 4000, (200, 1))
    y = 100 * X[:, 0] + rng.normal(0, 1000, 200)
    model = SGDLinearRegression(method=method, standardize=False).fit(X, y)
    with pytest.raises(DivergenceError, match="step size of") as raised:
        model.set_params(step_size=1e6 if method == "adam" else 1.0).fit(X, y)
    assert model.history_.outcome == "diverged"
    assert np.isfinite(model.track_).all()
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert model.set_params(step_size=raised.value.stable_step).fit(X, y).score(X, y) > 0.99


def test_a_blow_up_that_has_only_begun_is_an_error_too():
    X, y = unit_table(100, 1)
    with pytest.raises(DivergenceError) as raised:
        SGDLinearRegression(1.05, 15).fit(X, y)  # the error grows by a tenth with each epoch
    assert raised.value.epoch == 15


def test_stopping_within_an_epoch_does_not_hand_over_diverged_weights(monkeypatch):
    monkeypatch.setattr(state, "WORK_PER_CALL", 5000)
    with pytest.raises(DivergenceError):
        SGDLinearRegression(10.0, batch_size=2).fit(*unit_table(), lambda progress: True)
