"""Backpropagation: the gradient of a batch's mean squared error."""

from typing import NamedTuple

import numpy as np

from sgdlab.network.forward import forward
from sgdlab.network.products import multiply
from sgdlab.training.compiling import FAST_MATH, kernel


class Workspace(NamedTuple):
    """Every array that a batch passes through, allocated once."""

    inputs: np.ndarray
    targets: np.ndarray
    first: np.ndarray
    second: np.ndarray
    output: np.ndarray
    first_error: np.ndarray
    second_error: np.ndarray
    ones: np.ndarray
    transposed: np.ndarray  # W₂ᵀ


def workspace(rows: int, p: int, m: int, k: int, dtype: type = np.float32) -> Workspace:
    arrays = [aligned_zeros((rows, width), dtype) for width in (p, 1, m, k, 1, m, k)]
    return Workspace(*arrays, np.ones((rows, 1), dtype), aligned_zeros((k, m), dtype))


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    padded: np.ndarray = np.zeros(size + 16, dtype)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size].reshape(shape)


@kernel(fastmath=FAST_MATH)
def backpropagate(layers: tuple, gradients: tuple, work: Workspace, rows: int) -> float:
    """Fill `gradients` for the first `rows` rows of the workspace, and return their summed squared error."""
    inputs, first, second, error = (
        work.inputs[:rows],
        work.first[:rows],
        work.second[:rows],
        work.output[:rows],
    )
    first_error, second_error = work.first_error[:rows], work.second_error[:rows]
    no_bias = layers[0][:0]
    forward(layers, inputs, first, second, error)
    squared_error = 0.0
    for i in range(rows):
        residual = error[i, 0] - work.targets[i, 0]
        squared_error += residual * residual
        error[i, 0] = residual * (2 / rows)

    output_weights = layers[2][:-1].reshape(1, -1)
    multiply(error, output_weights, no_bias, second_error)
    _times_slope(second_error, second)
    transpose(layers[1][:-1], work.transposed)
    multiply(second_error, work.transposed, no_bias, first_error)
    _times_slope(first_error, first)

    ones = work.ones[:rows].T
    multiply(inputs.T, first_error, no_bias, gradients[0][:-1])
    multiply(ones, first_error, no_bias, gradients[0][-1:])
    multiply(first.T, second_error, no_bias, gradients[1][:-1])
    multiply(ones, second_error, no_bias, gradients[1][-1:])
    multiply(error.T, second, no_bias, gradients[2][:-1].reshape(1, -1))
    multiply(ones, error, no_bias, gradients[2][-1:])
    return squared_error


@kernel(fastmath=FAST_MATH)
def _times_slope(errors: np.ndarray, units: np.ndarray) -> None:
    """σ′ = σ·(1 − σ) = ¼ − (σ − ½)²"""
    flat_errors, flat_units = errors.reshape(errors.size), units.reshape(units.size)
    for i in range(flat_errors.size):
        flat_errors[i] *= units.dtype.type(0.25) - flat_units[i] * flat_units[i]


@kernel()
def transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    for j in range(matrix.shape[1]):
        for i in range(matrix.shape[0]):
            out[j, i] = matrix[i, j]
