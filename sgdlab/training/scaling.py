"""Column means and spreads, accurate even when the mean dwarfs the spread."""

from typing import NamedTuple

import numpy as np

from sgdlab.training.checks import check_squares, read_only
from sgdlab.training.compiling import FAST_MATH, kernel

# A spread this small beside the mean is rounding error, as in 0.1 + 0.2 beside 0.3.
ROUNDING = 8 * np.finfo(np.float64).eps


class Scaling(NamedTuple):
    mean: np.ndarray
    spread: np.ndarray  # the standard deviation with divisor n; 0 for a constant column


def column_scaling(X: np.ndarray) -> Scaling:
    """Read X once. This pass also refuses NaN and infinity, so callers need no check of their own."""
    origin = X[:: max(1, len(X) // 64)].mean(axis=0)
    sums, squares = np.zeros_like(origin), np.zeros_like(origin)
    _add_moments(read_only(X), origin, sums, squares)
    check_squares(squares)
    offset = sums / len(X)
    mean = origin + offset
    spread = np.sqrt(np.maximum(squares / len(X) - offset**2, 0))
    spread[spread <= ROUNDING * np.abs(mean)] = 0
    return Scaling(mean, spread)


@kernel(fastmath=FAST_MATH)
def _add_moments(X: np.ndarray, origin: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            deviation = X[i, j] - origin[j]
            sums[j] += deviation
            squares[j] += deviation * deviation
