"""Ridge's leave-one-out errors for every λ in one pass: each is a residual divided by 1 − leverage."""

import numpy as np

from sgdlab.linear.exact.problem import Problem
from sgdlab.linear.exact.progress import Advance
from sgdlab.linear.exact.wide import WideProblem
from sgdlab.training.checks import read_only
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.threads import map_row_blocks

FULL_LEVERAGE = 1e-9  # a row this close to leverage 1 is one that least squares fits exactly
SERIAL_PRODUCT = 2**18  # BLAS keeps a product of up to this many terms on the calling thread
WORK_PER_CALL = 2**30


def leave_one_out_errors(
    problem: Problem, reg_weights: np.ndarray, advance: Advance
) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared error for each λ, and its standard error."""
    values, target, vectors = problem.spectrum
    count = problem.count
    y = problem.task.y - problem.origin[-1]
    y -= problem.offset[-1]
    unit = float(np.abs(y).max()) or 1.0  # fourth powers of the errors must not overflow
    y /= unit
    # Rows of U are (X − origin − offset)·to_basis.
    if isinstance(problem, WideProblem):
        X, to_basis = np.ascontiguousarray(vectors), np.eye(len(values))
        origin = offset = np.zeros(len(values))
    else:
        X, to_basis = problem.task.X, problem.widened((vectors / (values * count**0.5)).T).T
        origin, offset = problem.origin, problem.offset
    # A refit weighs λ against the mean loss of n − 1 rows. And where least squares fits a row exactly, both
    # parts of its ratio vanish with λ, so λ = 0 is taken as a limit.
    reg_weights = np.maximum(reg_weights * (1 - 1 / count), 1e-40 * values.min(initial=1) ** 2)
    shrinkage = reg_weights / (values[:, None] ** 2 + reg_weights)
    fit = target * (count**0.5 / unit)
    basis = np.ascontiguousarray(to_basis), fit, shrinkage * fit[:, None], shrinkage

    X = read_only(X)
    work_per_row = max(X.shape[1], 1) * max(X.shape[1], len(reg_weights))
    tile = min(SERIAL_PRODUCT // work_per_row, 128)
    threaded = tile >= 16  # otherwise the products are large, and BLAS has threads of its own
    tile = min(tile if threaded else 512, count)
    stride = max(WORK_PER_CALL // (work_per_row * tile), 1) * tile

    def block_sums(rows: slice) -> np.ndarray:
        sums = np.zeros((2, len(reg_weights)))
        for start in range(rows.start, rows.stop, stride):
            part = slice(start, min(start + stride, rows.stop))
            _add_errors(X[part], y[part], origin, offset, *basis, 1 - 1 / count, tile, sums)
            advance((part.stop - start) / count)
        return sums

    squares, fourths = np.sum(map_row_blocks(block_sums, count, threaded * work_per_row / 8), axis=0) / count
    return squares * unit**2, np.sqrt(np.maximum(fourths - squares**2, 0) / (count - 1)) * unit**2


@kernel(fastmath=FAST_MATH - {"reassoc"})
def _centre(X: np.ndarray, start: int, origin: np.ndarray, offset: np.ndarray, block: np.ndarray) -> None:
    for i in range(min(len(block), len(X) - start)):
        for j in range(X.shape[1]):
            block[i, j] = X[start + i, j] - origin[j] - offset[j]


@kernel(fastmath=FAST_MATH)
def _add_errors(
    X: np.ndarray,
    y: np.ndarray,
    origin: np.ndarray,
    offset: np.ndarray,
    to_basis: np.ndarray,
    fit: np.ndarray,
    shrunk_fit: np.ndarray,
    shrinkage: np.ndarray,
    centred_freedom: float,
    tile: int,
    sums: np.ndarray,
) -> None:
    """Add up squares and fourth powers. Residual and 1 − leverage are least squares' plus what λ adds."""
    rank, penalties = shrinkage.shape
    block, scores = np.zeros((tile, X.shape[1])), np.zeros((tile, rank))
    residuals, freedoms = np.zeros((tile, penalties)), np.zeros((tile, penalties))
    base = np.zeros((tile, 2))
    for start in range(0, len(X), tile):
        count = min(tile, len(X) - start)
        _centre(X, start, origin, offset, block)
        np.dot(block, to_basis, scores)
        np.dot(scores, shrunk_fit, residuals)
        for i in range(count):
            fitted = leverage = 0.0
            for k in range(rank):
                fitted += scores[i, k] * fit[k]
                scores[i, k] *= scores[i, k]
                leverage += scores[i, k]
            free = centred_freedom - leverage > FULL_LEVERAGE
            base[i, 0], base[i, 1] = free * (y[start + i] - fitted), free * (centred_freedom - leverage)
        np.dot(scores, shrinkage, freedoms)
        for i in range(count):
            residual, freedom = base[i, 0], base[i, 1]
            for k in range(penalties):
                square = ((residual + residuals[i, k]) / (freedom + freedoms[i, k])) ** 2
                sums[0, k] += square
                sums[1, k] += square * square
