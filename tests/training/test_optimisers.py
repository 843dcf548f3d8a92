import numpy as np
import pytest

from sgdlab.training.optimisers import METHODS, initial_state, update


def textbook_steps(method, weights, gradients, step_size):
    velocity = squares = 0
    for t, gradient in enumerate(gradients, 1):
        if method == "sgd":
            direction = gradient
        elif method == "momentum":
            direction = velocity = 0.9 * velocity + gradient
        else:
            velocity = 0.9 * velocity + 0.1 * gradient
            squares = 0.999 * squares + 0.001 * gradient**2
            direction = velocity / (1 - 0.9**t) * np.sqrt(1 - 0.999**t) / (np.sqrt(squares) + 1e-8)
        weights = weights - step_size * direction
    return weights


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_steps_match_the_textbook(method, dtype, tolerance):
    start, *gradients = np.random.default_rng(0).standard_normal((31, 37))
    weights = start.astype(dtype)
    state = initial_state(method, weights)
    for gradient in gradients:
        update(weights, gradient.astype(dtype), state, 0.01)
    np.testing.assert_allclose(weights, textbook_steps(method, start, gradients, 0.01), atol=tolerance)
    assert state.steps[0] == 30


@pytest.mark.parametrize("method", ["momentum", "adam"])
def test_running_means_of_zeros_reach_zero_instead_of_sticking_at_a_denormal(method):
    weights = np.zeros(20, np.float32)
    state = initial_state(method, weights)
    update(weights, np.full_like(weights, 1e-17), state, 0.01)
    assert state.velocity.all()
    for _ in range(3000):
        update(weights, np.zeros_like(weights), state, 0.01)
    assert not state.velocity.any()
    assert not state.squares.any()


@pytest.mark.parametrize("method", METHODS)
def test_nan_is_not_hidden(method):
    weights = np.zeros(20)
    update(weights, np.full(20, np.nan), initial_state(method, weights), 0.01)
    assert np.isnan(weights).all()
