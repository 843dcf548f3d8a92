"""Plain SGD, momentum and Adam, as updates of a flat weight vector over explicit state."""

from typing import NamedTuple

import numpy as np

from sgdlab.training.compiling import FAST_MATH, kernel

METHODS = ("sgd", "momentum", "adam")
MOMENTUM = 0.9
SQUARES_DECAY = 0.999
EPSILON = 1e-8


class OptimiserState(NamedTuple):
    """A method keeps only the running means that it needs; the others are empty."""

    velocity: np.ndarray
    squares: np.ndarray
    steps: np.ndarray  # one element, so that kernels can count in place


def initial_state(method: str, weights: np.ndarray) -> OptimiserState:
    return OptimiserState(
        velocity=np.zeros(0 if method == "sgd" else weights.size, weights.dtype),
        squares=np.zeros(weights.size if method == "adam" else 0, weights.dtype),
        steps=np.zeros(1, np.int64),
    )


@kernel(fastmath=FAST_MATH)
def update(weights: np.ndarray, gradient: np.ndarray, state: OptimiserState, step_size: float) -> None:
    """Take one step against the gradient, in the weights' own precision."""
    state.steps[0] += 1
    if state.squares.size:
        _adam(weights, gradient, state, step_size)
    elif state.velocity.size:
        _momentum(weights, gradient, state.velocity, step_size)
    else:
        step = weights.dtype.type(step_size)
        for j in range(weights.size):
            weights[j] -= step * gradient[j]


@kernel(fastmath=FAST_MATH)
def _momentum(weights: np.ndarray, gradient: np.ndarray, velocity: np.ndarray, step_size: float) -> None:
    """v ← β·v + g;  w ← w − step·v"""
    real, tiny = weights.dtype.type, np.finfo(weights.dtype).tiny
    for j in range(weights.size):
        velocity[j] = _flushed(real(MOMENTUM) * velocity[j] + gradient[j], tiny)
        weights[j] -= real(step_size) * velocity[j]


@kernel(fastmath=FAST_MATH)
def _adam(weights: np.ndarray, gradient: np.ndarray, state: OptimiserState, step_size: float) -> None:
    """w ← w − step·v/(√s + ε), with the running means v of g and s of g² corrected for starting at zero."""
    real, tiny = weights.dtype.type, np.finfo(weights.dtype).tiny
    velocity, squares, steps = state.velocity, state.squares, state.steps[0]
    step = real(step_size * np.sqrt(1 - SQUARES_DECAY**steps) / (1 - MOMENTUM**steps))
    for j in range(weights.size):
        slope = gradient[j]
        mean = _flushed(velocity[j] + real(1 - MOMENTUM) * (slope - velocity[j]), tiny)
        square = _flushed(squares[j] + real(1 - SQUARES_DECAY) * (slope * slope - squares[j]), tiny)
        velocity[j], squares[j] = mean, square
        weights[j] -= step * mean / (np.sqrt(square) + real(EPSILON))


@kernel(inline="always")
def _flushed(value: float, tiny: float) -> float:
    """A running mean of zeros would decay to a denormal number and stick there, slowing every step."""
    return value if not abs(value) < tiny else tiny - tiny
