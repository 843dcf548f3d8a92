"""Backpropagation: the gradient of the squared error, and that of the penalty."""

import numpy as np

from sgdlab.network.kernels.forward import Layers, Sizes, forward
from sgdlab.network.kernels.products import multiply
from sgdlab.training.compiling import FAST_MATH, kernel

# The penalty is λ·(Σ log(1 + BEND·|W₁|)/BEND + SECOND·ΣW₂² + THIRD·ΣW₃²), its corner at 0 rounded off.
# The first term clears away small weights and spares large ones, so a unit attends to few columns.
BEND, CORNER = 3.0, 0.01
SECOND, THIRD = 0.12, 4.0
NEGLIGIBLE = 1e-9


@kernel()
def workspace(rows: int, sizes: Sizes, like: np.ndarray) -> tuple:
    """Room for `backpropagate`: the three layers, two of errors, ones, W₂ᵀ, the inputs and the targets."""
    p, m, k = sizes
    real = like.dtype
    units = np.empty((rows, m), real), np.empty((rows, k), real), np.empty((rows, 1), real)
    errors = np.empty((rows, m), real), np.empty((rows, k), real)
    block = np.ones((rows, p + 1), real), np.empty(rows, real)
    return (*units, *errors, np.ones((rows, 1), real), np.empty((k, m), real), *block)


@kernel(_nrt=False, fastmath=FAST_MATH)
def backpropagate(
    layers: Layers, inputs: np.ndarray, targets: np.ndarray, batch_size: int, work: tuple, gradients: Layers
) -> float:
    """Fill `gradients` with these rows' share of their batch's gradient; return their summed squared error.

    `inputs` ends in a column of ones, for b₁'s gradient.
    """
    rows = len(inputs)
    first, second, error = work[0][:rows], work[1][:rows], work[2][:rows]
    first_error, second_error, ones, transposed = work[3][:rows], work[4][:rows], work[5][:rows].T, work[6]
    no_bias = layers[0][:0]

    forward(layers, inputs, first, second, error)
    squared_error = total = 0.0
    for i in range(rows):
        residual = error[i, 0] - targets[i]
        total += residual
        squared_error += residual * residual
        error[i, 0] = residual * (2 / batch_size)

    multiply(error, layers[2][:-1].reshape(1, -1), no_bias, second_error)
    _times_slope(second_error, second)
    _transpose(layers[1][:-1], transposed)
    multiply(second_error, transposed, no_bias, first_error)
    _times_slope(first_error, first)

    multiply(inputs.T, first_error, no_bias, gradients[0])
    multiply(first.T, second_error, no_bias, gradients[1][:-1])
    multiply(ones, second_error, no_bias, gradients[1][-1:])
    multiply(error.T, second, no_bias, gradients[2][:-1].reshape(1, -1))
    gradients[2][-1, 0] = total * (2 / batch_size)
    return squared_error


@kernel(_nrt=False, fastmath=FAST_MATH)
def add_penalty(layers: Layers, reg_weight: float, gradients: Layers) -> None:
    """Add the penalty's gradient. Weights that it has all but erased become 0 before they turn denormal."""
    real = layers[0].dtype.type
    for n, factor in enumerate((1.0, 2 * SECOND, 2 * THIRD)):
        weights, gradient = layers[n][:-1].reshape(-1), gradients[n][:-1].reshape(-1)
        strength = real(reg_weight * factor)
        for j in range(weights.size):
            weight = weights[j]
            size = abs(weight)
            divisor = (size + real(CORNER)) * (real(1) + real(BEND) * size) if n == 0 else real(1)
            gradient[j] += strength * weight / divisor
            # Arithmetic rather than a branch, which would become a slow masked store.
            weights[j] = weight * real(size >= real(NEGLIGIBLE))


@kernel(_nrt=False, fastmath=FAST_MATH)
def _times_slope(errors: np.ndarray, units: np.ndarray) -> None:
    """σ′ = σ·(1 − σ) = ¼ − (σ − ½)²"""
    flat_errors, flat_units = errors.reshape(errors.size), units.reshape(units.size)
    for i in range(flat_errors.size):
        flat_errors[i] *= units.dtype.type(0.25) - flat_units[i] * flat_units[i]


@kernel(_nrt=False)
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    """Eight rows at a time: a whole column's cache lines would evict one another."""
    rows = len(matrix)
    for top in range(0, rows - 7, 8):
        for j in range(matrix.shape[1]):
            for i in range(8):
                out[j, np.uint64(top + i)] = matrix[np.uint64(top + i), j]
    for i in range(rows - rows % 8, rows):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
