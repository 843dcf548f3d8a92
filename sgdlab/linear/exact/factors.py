"""Factorisations, and the conditioning up to which each is trusted."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

EPSILON = float(np.finfo(np.float64).eps)
# Cross-products square the condition number. Up to this one, ten digits survive without refinement.
GRAM_CONDITION = 1e6
# A singular value this far below the largest is an exact dependence; spreadsheets keep only 15 digits.
RANK_TOLERANCE = 1e-12


def cholesky(matrix: np.ndarray, added_diagonal: np.ndarray | float = 0.0) -> tuple[np.ndarray, float]:
    """The upper factor, and an estimate of the condition number that is infinite if there is none."""
    matrix = matrix.copy()
    matrix.flat[:: len(matrix) + 1] += added_diagonal
    try:
        factor = np.linalg.cholesky(matrix).T
    except np.linalg.LinAlgError:
        return matrix, np.inf
    reciprocal, _ = lapack.dpocon(factor, lapack.dlange("1", matrix.T))
    return factor, 1 / reciprocal if reciprocal > 0 else np.inf


def cholesky_solve(factor: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    return lapack.dpotrs(factor, right_side)[0]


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
