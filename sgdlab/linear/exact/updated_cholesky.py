"""A lower Cholesky factor of gram + l2·I that gains and loses one row at a time, for use in kernels."""

import numpy as np

from sgdlab.training.compiling import FAST_MATH, kernel

# Relative to a column's own square. At least this is added to it, so that dependent columns have a factor.
SMALLEST_PIVOT = 1e-13
DEPENDENT_PIVOT = 1e-9


@kernel(fastmath=FAST_MATH, forceinline=True)
def dot(matrix: np.ndarray, row: int, vector: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += matrix[row, i] * vector[i]
    return total


@kernel(fastmath=FAST_MATH, forceinline=True)
def row_dot(matrix: np.ndarray, row: int, other: int, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += matrix[row, i] * matrix[other, i]
    return total


@kernel(fastmath=FAST_MATH)
def factor_row(gram: np.ndarray, factor: np.ndarray, row: int, l2: float) -> bool:
    """Extend the factor by one row. True if that column is all but in the span of those before it."""
    for k in range(row):
        factor[row, k] = (gram[row, k] - row_dot(factor, row, k, k)) / factor[k, k]
    floor = SMALLEST_PIVOT * gram[row, row]
    pivot = gram[row, row] + max(l2, floor) - row_dot(factor, row, row, row)
    factor[row, row] = np.sqrt(max(pivot, floor))
    return pivot < DEPENDENT_PIVOT * gram[row, row]


@kernel(fastmath=FAST_MATH)
def remove_row(gram: np.ndarray, factor: np.ndarray, count: int, removed: int) -> None:
    """Close the gap in both triangles, then make the factor triangular again by Givens rotations."""
    for row in range(removed, count - 1):
        for k in range(row + 1):
            gram[row, k] = gram[row + 1, k + (k >= removed)]
        for k in range(row + 2):
            factor[row, k] = factor[row + 1, k]
    for k in range(removed, count - 1):
        radius = np.sqrt(factor[k, k] ** 2 + factor[k, k + 1] ** 2)
        cosine, sine = factor[k, k] / radius, factor[k, k + 1] / radius
        for row in range(k, count - 1):
            left, right = factor[row, k], factor[row, k + 1]
            factor[row, k], factor[row, k + 1] = cosine * left + sine * right, cosine * right - sine * left


@kernel(fastmath=FAST_MATH)
def solve(factor: np.ndarray, count: int, right_side: np.ndarray, solution: np.ndarray) -> None:
    for row in range(count):
        solution[row] = (right_side[row] - dot(factor, row, solution, row)) / factor[row, row]
    for row in range(count - 1, -1, -1):
        solution[row] = value = solution[row] / factor[row, row]
        for k in range(row):
            solution[k] -= value * factor[row, k]
