"""The objective's loss and gradient, on a batch or on every row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.rows import add_four_rows, centred, four_from, four_products
from sgdlab.training.compiling import FAST_MATH, inlined, kernel
from sgdlab.training.prefetching import prefetch_entry, prefetch_row
from sgdlab.training.threads import WORK_PER_THREAD, map_row_blocks

ROWS_AHEAD = 8
CACHED_CELLS = 500_000  # a table this small stays in the processor's cache, and asking ahead only costs time
EQUAL_SHARES = np.empty(0, np.float32)


def all_rows(objective: Objective) -> np.ndarray:
    """Row numbers as the kernels take them. Unsigned indices need no check for counting from the end."""
    return np.arange(len(objective.X), dtype=np.uint32)


def without_target(objective: Objective) -> Objective:
    """The objective for t = 0. Its gradient at v is the Hessian times v."""
    return objective._replace(y=objective.y[:0], offset=0.0)


def full_loss(objective: Objective, weights: np.ndarray) -> float:
    return _mean_over_rows(partial(_loss, objective, weights), *objective.X.shape)


def loss_and_gradient(
    objective: Objective, rows: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    def both(start: int, stop: int) -> np.ndarray:
        result, scratch = np.empty(len(weights) + 1), np.empty(len(weights) - 1)
        result[0] = batch_gradient(objective, rows, start, stop, EQUAL_SHARES, weights, result[1:], scratch)
        return result

    result = _mean_over_rows(both, len(rows), len(weights))
    return float(result[0]), result[1:]


def _mean_over_rows(mean_between: Callable[[int, int], Any], rows: int, columns: int) -> Any:
    if rows * columns < 4 * WORK_PER_THREAD:  # a small table's epoch takes less time than splitting it
        return mean_between(0, rows)

    def part(block: slice) -> Any:
        return mean_between(block.start, block.stop) * ((block.stop - block.start) / rows)

    return sum(map_row_blocks(part, rows, columns / 2))


@kernel(fastmath=FAST_MATH)
def batch_gradient(
    objective: Objective,
    order: np.ndarray,
    start: int,
    stop: int,
    shares: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    coef: np.ndarray,
) -> float:
    """Set `gradient` for the rows order[start:stop], and return their loss.

    Each row's residual is multiplied by its entry in `shares`, unless that is empty. `coef` is scratch.
    """
    X, y, centre = objective.X, objective.y, objective.centre
    penalty = _unscale(objective, weights, coef)
    for j in range(coef.size):
        gradient[j] = 0.0
    bias, last = weights[-1], stop - 1
    total = squares = 0.0
    prefetched = order.size if X.size > CACHED_CELLS else 0
    for k in range(start, stop, 4):
        for ahead in range(k + ROWS_AHEAD, min(k + ROWS_AHEAD + 4, prefetched)):
            prefetch_row(X, order[np.uint64(ahead)])
            if y.size:
                prefetch_entry(y, order[np.uint64(ahead)])
            if shares.size:
                prefetch_entry(shares, order[np.uint64(ahead)])
        a, b, c, d = order[k], order[min(k + 1, last)], order[min(k + 2, last)], order[min(k + 3, last)]
        ra, rb, rc, rd = _four_residuals(objective, coef, bias, (a, b, c, d), stop - k)
        if shares.size:
            ra, rb, rc, rd = ra * shares[a], rb * shares[b], rc * shares[c], rd * shares[d]
        total += ra + rb + rc + rd
        squares += ra * ra + rb * rb + rc * rc + rd * rd
        add_four_rows(X, centre, gradient, (a, b, c, d), (ra, rb, rc, rd))
    twice_mean = 2 / (stop - start)
    for j in range(coef.size):
        shrinkage = 2 * objective.reg_weight * objective.metric[j] * weights[j]
        gradient[j] = twice_mean * objective.inverse_scale[j] * gradient[j] + shrinkage
    gradient[-1] = twice_mean * total if objective.learns_bias else 0.0
    return squares / (stop - start) + penalty


@kernel(fastmath=FAST_MATH)
def _loss(objective: Objective, weights: np.ndarray, start: int, stop: int) -> float:
    coef = np.empty(weights.size - 1)
    penalty = _unscale(objective, weights, coef)
    squares = 0.0
    for k in range(start, stop, 4):
        ra, rb, rc, rd = _four_residuals(objective, coef, weights[-1], four_from(k, stop), stop - k)
        squares += ra * ra + rb * rb + rc * rc + rd * rd
    return squares / (stop - start) + penalty


@inlined(fastmath=FAST_MATH)
def _four_residuals(objective: Objective, coef: np.ndarray, bias: float, rows: tuple, count: int) -> tuple:
    """Only the first `count` rows are real. The others are stand-ins, and get 0."""
    y, offset, (a, b, c, d) = objective.y, objective.offset, rows
    ra, rb, rc, rd = four_products(objective.X, objective.centre, coef, rows)
    ra, rb, rc, rd = ra + bias, rb + bias, rc + bias, rd + bias
    if y.size:
        ra, rb = ra - centred(y[a], offset), rb - centred(y[b], offset)
        rc, rd = rc - centred(y[c], offset), rd - centred(y[d], offset)
    return (ra, rb, rc, rd) if count > 3 else (ra, rb * (count > 1), rc * (count > 2), 0.0)


@inlined(fastmath=FAST_MATH)
def _unscale(objective: Objective, weights: np.ndarray, coef: np.ndarray) -> float:
    """Set `coef` to the weights of the unscaled columns, and return the penalty."""
    norm = 0.0
    for j in range(coef.size):
        coef[j] = weights[j] * objective.inverse_scale[j]
        norm += objective.metric[j] * weights[j] * weights[j]
    return objective.reg_weight * norm
