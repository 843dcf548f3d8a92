"""Iterative refinement: the gradient in twice the working precision, then a Newton step, repeated.

Rounding in the factorisation then only slows the iteration. It no longer limits the answer.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import float64
from numba.extending import intrinsic

from sgdlab.linear.exact.problem import Problem
from sgdlab.training.checks import read_only
from sgdlab.training.compiling import kernel
from sgdlab.training.threads import map_row_blocks

MAX_STEPS = 6
LAST_STEP = 1e-11  # relative; what a step this small leaves behind is below the last digit


def refine(
    problem: Problem, weights: np.ndarray, reg_weight: float, newton_step: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, float]:
    """Better coefficients and their intercept, for a problem on all the rows.

    `weights` are those of the kept columns, and `newton_step` applies the inverse of half the Hessian.
    """
    intercept = float(problem.intercepts(problem.widened(weights)))
    for _ in range(MAX_STEPS):
        pull, mean_residual = _pull(problem, problem.widened(weights), intercept)
        step = newton_step(pull[problem.kept] - reg_weight * problem.scale**2 * weights)
        weights = weights + step
        if problem.task.fit_intercept:
            intercept += mean_residual - problem.mean[problem.kept] @ step
        if np.abs(step) @ problem.size <= LAST_STEP * (np.abs(weights) @ problem.size):
            break
    return problem.widened(weights), float(intercept)


def _pull(problem: Problem, coef: np.ndarray, intercept: float) -> tuple[np.ndarray, float]:
    """mean((x − mean)·residual) for each column, and the mean residual."""
    X, y = read_only(problem.task.X), read_only(problem.task.y)

    def block_sums(rows: slice) -> np.ndarray:
        sums = np.zeros((2, X.shape[1] + 1))
        _add_residual_products(X[rows], y[rows], coef, intercept, problem.origin, sums[0], sums[1])
        return sums

    parts = np.concatenate(map_row_blocks(block_sums, len(X), 4 * X.shape[1]))
    means = np.array([math.fsum(column) for column in parts.T.tolist()]) / len(X)
    return means[:-1] - problem.offset[:-1] * means[-1], means[-1]


@intrinsic
def _fused_multiply_add(_context: Any, a: Any, b: Any, c: Any) -> Any:
    return float64(float64, float64, float64), lambda _, builder, _signature, values: builder.fma(*values)


@kernel()
def _add_product(high: float, low: float, a: float, b: float) -> tuple[float, float]:
    """(high + low) + a·b, where `low` collects every rounding error of `high`."""
    product = a * b
    total = high + product
    part = total - high
    sum_error = (high - (total - part)) + (product - part)
    return total, low + (sum_error + _fused_multiply_add(a, b, -product))  # type: ignore[call-arg]


@kernel()
def _add_residual_products(
    X: np.ndarray,
    y: np.ndarray,
    coef: np.ndarray,
    intercept: float,
    origin: np.ndarray,
    high: np.ndarray,
    low: np.ndarray,
) -> None:
    """Set high + low to Σ (x − origin)·residual for each column, followed by Σ residual."""
    columns = X.shape[1]
    for i in range(len(X)):
        residual, rest = _add_product(y[i], 0.0, intercept, -1.0)
        for j in range(columns):
            residual, rest = _add_product(residual, rest, X[i, j], -coef[j])
        residual, rest = _add_product(residual, 0.0, rest, 1.0)
        for j in range(columns):
            high[j], low[j] = _add_product(high[j], low[j] + X[i, j] * rest, X[i, j], residual)
        high[columns], low[columns] = _add_product(high[columns], low[columns] + rest, residual, 1.0)
    for j in range(columns):
        high[j], low[j] = _add_product(high[j], low[j] - origin[j] * low[columns], -origin[j], high[columns])
