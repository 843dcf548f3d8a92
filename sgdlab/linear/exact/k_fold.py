"""Fits without each fold. A tall table is read once, into one summary for each fold."""

from itertools import pairwise

import numpy as np

from sgdlab.errors import InputError
from sgdlab.limits import MB
from sgdlab.linear.exact.moments import GroupMoments
from sgdlab.linear.exact.problem import Problem, Task
from sgdlab.linear.exact.shapes import pose, require_room
from sgdlab.linear.exact.tall import TallProblem
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.folds import Folds

SURVIVING_SHARE = 1e-8  # of the terms of a sum; less, and under eight of its digits are right


class FoldedTable:
    """Folds are numbered here among those that have rows."""

    def __init__(self, task: Task, folds: Folds) -> None:
        self.task, self.in_time_order = task, folds.in_time_order
        self.groups = _rows_by_fold(folds, len(task.y))
        self.validated = range(int(folds.in_time_order), len(self.groups))
        rows, columns = task.X.shape
        summary_cells = len(self.groups) * (columns + 1) ** 2
        self.moments = None
        if columns <= rows and 8 * summary_cells <= max(task.X.nbytes / 2, 16 * MB):
            require_room(task, summary_cells)
            self.moments = GroupMoments(task.X, task.y, self.groups)
            self.whole: Problem = TallProblem(task, None, self.moments.merged(np.arange(len(self.groups))))
        else:
            self.whole = pose(task)

    def without(self, fold: int) -> Problem:
        """The problem on the rows that may be used to predict `fold`, standardised on those alone."""
        chosen = np.arange(fold if self.in_time_order else len(self.groups) - 1)
        chosen[fold:] += 1
        groups = [self.groups[group] for group in chosen]
        if self.moments is None:
            return pose(self.task, groups)
        assert isinstance(self.whole, TallProblem)
        return TallProblem(self.task, groups, self.moments.merged(chosen), self.whole)

    def errors(self, fold: int, problem: Problem, coefs: np.ndarray) -> np.ndarray:
        """The mean squared error on `fold` of each row of coefficients that was fitted to `problem`."""
        if self.moments is not None:
            rows, origin, offset, scatter = self.moments[fold]
            gap = (origin - problem.origin) + (offset - problem.offset)
            errors = np.empty(len(coefs))
            if _errors_from_moments(coefs, scatter, rows, gap, errors):
                return errors
        total, used = np.zeros(len(coefs)), np.flatnonzero(coefs.any(axis=0))
        coefs = coefs if len(used) == coefs.shape[1] else coefs[:, used]
        for block in problem.centred_blocks([self.groups[fold]]):
            total += np.sum((coefs @ block[:, used].T - block[:, -1]) ** 2, axis=1)
        return total / len(self.groups[fold])


@kernel(fastmath=FAST_MATH)
def _errors_from_moments(
    coefs: np.ndarray, scatter: np.ndarray, rows: int, gap: np.ndarray, errors: np.ndarray
) -> bool:
    """The residuals' variance plus their squared mean. False if the terms cancel, as in a near-perfect fit."""
    last = coefs.shape[1]
    for index in range(len(coefs)):
        squares, mean, size = scatter[last, last], gap[last], scatter[last, last]
        for j in range(last):
            weight, products = coefs[index, j], 0.0
            if weight != 0:
                for k in range(j):
                    products += scatter[j, k] * coefs[index, k]
                squares += weight * (weight * scatter[j, j] + 2 * (products - scatter[last, j]))
                size += weight * weight * scatter[j, j]
                mean -= weight * gap[j]
        errors[index] = squares / rows + mean * mean
        if errors[index] < SURVIVING_SHARE * size / rows:
            return False
    return True


def _rows_by_fold(folds: Folds, rows: int) -> list[np.ndarray]:
    ids = np.asarray(folds.ids)
    if ids.shape != (rows,) or ids.dtype.kind not in "iu" or ids.min() < 0:
        raise InputError(f"The folds must give each of the {rows:,} rows a whole number of 0 or more.")
    ids = ids.astype(np.min_scalar_type(ids.max()))  # small integers are sorted in linear time
    order = np.argsort(ids, kind="stable")
    ids = ids[order]
    edges = [0, *(ids[1:] != ids[:-1]).nonzero()[0] + 1, rows]
    if len(edges) < 3:
        raise InputError("Validation needs at least two folds with rows in them.")
    return [order[start:stop] for start, stop in pairwise(edges)]
