"""The compiled gradient against finite differences, and the compiled epoch against a NumPy loop."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from sgdlab.network.kernels.backward import BEND, CORNER, SECOND, THIRD
from sgdlab.network.kernels.descent import HALVED_WEIGHTS, descend, outputs
from sgdlab.network.kernels.forward import weight_count
from sgdlab.training.optimisers import METHODS, initial_state, update

SIZES = [(1, 1, 1), (3, 5, 2), (7, 17, 9)]
HALVED = (9, 150, 110)


def unpack(weights, sizes):
    p, m, k = sizes
    first, second, third = np.split(weights, np.cumsum([(p + 1) * m, (m + 1) * k]))
    layers = first.reshape(-1, m), second.reshape(-1, k), third.reshape(-1, 1)
    return [part for layer in layers for part in (layer[:-1], layer[-1])]


def naive_forward(weights, sizes, X):
    W1, b1, W2, b2, W3, b3 = unpack(weights, sizes)
    h1 = expit(X @ W1 + b1)
    h2 = expit((h1 - 0.5) @ W2 + b2)
    return h1, h2, ((h2 - 0.5) @ W3 + b3)[:, 0]


def objective(weights, sizes, X, y, reg_weight):
    W1, _, W2, _, W3, _ = unpack(weights, sizes)
    rounded_log = np.log1p(BEND * abs(W1)) / BEND - CORNER * np.log1p(abs(W1) / CORNER)
    penalty = rounded_log.sum() / (1 - BEND * CORNER) + SECOND * np.sum(W2**2) + THIRD * np.sum(W3**2)
    return np.mean((naive_forward(weights, sizes, X)[2] - y) ** 2) + reg_weight * penalty


def naive_gradient(weights, sizes, X, y):
    _, _, W2, _, W3, _ = unpack(weights, sizes)
    h1, h2, a = naive_forward(weights, sizes, X)
    d3 = 2 * (a - y)[:, None] / len(y)
    d2 = d3 @ W3.T * h2 * (1 - h2)
    d1 = d2 @ W2.T * h1 * (1 - h1)
    pairs = (X, d1), (h1 - 0.5, d2), (h2 - 0.5, d3)
    return np.concatenate([np.vstack([below.T @ d, d.sum(axis=0)]).ravel() for below, d in pairs])


def problem(sizes, rows):
    rng = np.random.default_rng(0)
    shapes = weight_count(sizes), (rows, sizes[0]), rows
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def compiled_epoch(weights, sizes, X, y, order, batch_size, method, step_sizes, reg_weight=0.0, cuts=()):
    vectors = weights.copy(), np.empty_like(weights), np.empty_like(weights)
    state, squared_error = tuple(initial_state(method, weights)), 0
    for start, end in pairwise([0, *cuts, len(order)]):
        rows, place = (X, y, order[start:end].astype(np.int32)), (start, len(order), batch_size)
        squared_error += descend(rows, place, sizes, vectors, state, step_sizes, reg_weight)
    return vectors[0], squared_error


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("reg_weight", [0.0, 0.3])
def test_the_gradient_matches_finite_differences(sizes, reg_weight):
    weights, X, y = problem(sizes, 23)
    stepped, _ = compiled_epoch(weights, sizes, X, y, np.arange(23), 23, "sgd", np.ones(1), reg_weight)
    differences = [
        objective(weights + nudge, sizes, X, y, reg_weight)
        - objective(weights - nudge, sizes, X, y, reg_weight)
        for nudge in 1e-6 * np.eye(len(weights))
    ]
    np.testing.assert_allclose(weights - stepped, np.array(differences) / 2e-6, rtol=1e-5, atol=3e-6)


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("batch_size", "cuts"), [(64, ()), (64, (1, 100, 128)), (600, ()), (600, (333,))])
def test_an_epoch_matches_a_numpy_loop_however_it_is_cut(sizes, method, batch_size, cuts):
    weights, X, y = problem(sizes, 800)
    order, step_sizes = np.random.default_rng(1).permutation(800)[:700], np.linspace(0.02, 0.01, 11)
    expected, squared_error = weights.astype(np.float64), 0
    state = initial_state(method, expected)
    for step_size, start in zip(step_sizes, range(0, 700, batch_size), strict=False):
        batch = order[start : start + batch_size]
        squared_error += np.sum((naive_forward(expected, sizes, X[batch])[2] - y[batch]) ** 2)
        update(expected, naive_gradient(expected, sizes, X[batch], y[batch]), state, step_size)

    trained, reported = compiled_epoch(weights, sizes, X, y, order, batch_size, method, step_sizes, cuts=cuts)
    np.testing.assert_allclose(trained, expected, atol=2e-5)
    assert reported == pytest.approx(squared_error, rel=1e-5)


@pytest.mark.parametrize(("batch_size", "cuts"), [(129, ()), (256, (1, 300)), (600, ())])
def test_a_second_core_changes_no_bit_of_a_large_network(batch_size, cuts, monkeypatch):
    weights, X, y = problem(HALVED, 4000)
    weights, order, step_sizes = weights / 10, np.arange(4000), np.full(32, 0.01)
    assert weights.size >= HALVED_WEIGHTS
    expected = weights.astype(np.float64)
    for start in range(0, 4000, batch_size):
        batch = slice(start, start + batch_size)
        expected -= 0.01 * naive_gradient(expected, HALVED, X[batch], y[batch])

    runs = []
    for cores in [1] + [2] * 20:
        monkeypatch.setattr("sgdlab.training.threads.CORES", cores)
        runs.append(compiled_epoch(weights, HALVED, X, y, order, batch_size, "sgd", step_sizes, cuts=cuts))
    np.testing.assert_allclose(runs[0][0], expected, atol=2e-6)
    assert len({(trained.tobytes(), error) for trained, error in runs}) == 1


@pytest.mark.parametrize("sizes", SIZES)
def test_outputs_match_numpy(sizes):
    weights, X, _ = problem(sizes, 600)
    np.testing.assert_allclose(outputs(weights, sizes, X), naive_forward(weights, sizes, X)[2], atol=1e-5)


def test_the_penalty_leaves_zeros_rather_than_denormal_numbers():
    sizes = SIZES[1]
    weights, X, y = problem(sizes, 3000)
    trained, _ = compiled_epoch(weights, sizes, X, y, np.arange(3000), 1, "sgd", np.full(3000, 0.01), 1.0)
    first = unpack(trained, sizes)[0]
    assert abs(first).max() < 1e-6
    assert not np.any((trained != 0) & (abs(trained) < np.finfo(np.float32).tiny))
