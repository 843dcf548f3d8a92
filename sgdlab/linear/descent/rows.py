"""Kernels read rows of X four at a time, so that each weight and running sum is loaded a quarter as often."""

import numpy as np

from sgdlab.training.compiling import FAST_MATH, inlined


@inlined(fastmath=FAST_MATH)
def four_from(first: int, stop: int) -> tuple:
    """Four consecutive row numbers. The last row stands in for any beyond it."""
    last, row = stop - 1, np.uint32
    return row(first), row(min(first + 1, last)), row(min(first + 2, last)), row(min(first + 3, last))


@inlined(fastmath=FAST_MATH)
def four_products(X: np.ndarray, centre: np.ndarray, vector: np.ndarray, rows: tuple) -> tuple:
    """(X[rows] − centre) @ vector"""
    a, b, c, d = rows
    first = second = third = fourth = 0.0
    for j in range(X.shape[1]):
        first += centred(X[a, j], centre[j]) * vector[j]
        second += centred(X[b, j], centre[j]) * vector[j]
        third += centred(X[c, j], centre[j]) * vector[j]
        fourth += centred(X[d, j], centre[j]) * vector[j]
    return first, second, third, fourth


@inlined(fastmath=FAST_MATH)
def add_four_rows(X: np.ndarray, centre: np.ndarray, total: np.ndarray, rows: tuple, factors: tuple) -> None:
    """total += factors @ (X[rows] − centre)"""
    a, b, c, d = rows
    for j in range(X.shape[1]):
        total[j] += (
            centred(X[a, j], centre[j]) * factors[0]
            + centred(X[b, j], centre[j]) * factors[1]
            + centred(X[c, j], centre[j]) * factors[2]
            + centred(X[d, j], centre[j]) * factors[3]
        )


@inlined(fastmath=False)
def centred(value: float, centre: float) -> float:
    """Compiled strictly: reordering this subtraction would cancel the digits of a column far from zero."""
    return value - centre
