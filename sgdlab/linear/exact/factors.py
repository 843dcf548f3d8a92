"""Factorisations, and the conditioning up to which each is trusted."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import blas, lapack

from sgdlab.linear.exact.gram import BLAS_SIZE

EPSILON = float(np.finfo(np.float64).eps)
# Cross-products square the condition number. Up to this one, ten digits survive without refinement.
GRAM_CONDITION = 1e6
# A singular value this far below the largest is an exact dependence; spreadsheets keep only 15 digits.
RANK_TOLERANCE = 1e-12


class Cholesky:
    """The factorisation, with pivoting, of a positive semidefinite matrix plus a diagonal."""

    def __init__(
        self, matrix: np.ndarray, diagonal: np.ndarray | float = 0.0, tolerance: float = 0.0
    ) -> None:
        matrix = matrix.copy()
        matrix.flat[:: len(matrix) + 1] += diagonal
        # On a small matrix the unblocked routine is as quick, and it wakes no BLAS threads.
        routine = lapack.dpstf2 if len(matrix) < BLAS_SIZE else lapack.dpstrf
        self.upper, pivots, self.rank, _ = routine(matrix.T, tol=tolerance, overwrite_a=True)
        self.order = pivots - 1

    def solve(self, right_side: np.ndarray) -> np.ndarray:
        solution = np.empty_like(right_side)
        solution[self.order] = blas.dtrsv(self.upper, blas.dtrsv(self.upper, right_side[self.order], trans=1))
        return solution


def cholesky_within(matrix: np.ndarray, limit: float) -> tuple[Cholesky | None, float]:
    """The factorisation, unless the condition number exceeds `limit`, and an estimate of that number."""
    if not matrix.size or (factor := Cholesky(matrix)).rank < len(matrix):
        return None, np.inf
    reciprocal, _ = lapack.dpocon(factor.upper, lapack.dlange("1", matrix.T))
    return (factor, 1 / reciprocal) if reciprocal * limit >= 1 else (None, np.inf)


def triangular_factor(blocks: Iterable[np.ndarray], width: int) -> np.ndarray:
    """The square R of a QR factorisation of the blocks, stacked. Only one block is held at a time."""
    factor = np.zeros((width, width), order="F")
    for block in blocks if width else ():
        factor = lapack.dtpqrt(0, min(width, 8 + width // 32), factor, block, overwrite_a=True)[0]
    return factor


def scaled_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and V of a square matrix, accurate however unequal its columns' units are."""
    if not matrix.size:
        return matrix, np.zeros(0), matrix
    values, left, right, work, _, _ = lapack.dgejsv(matrix, joba=0)
    return left, values * (work[0] / work[1]), right
