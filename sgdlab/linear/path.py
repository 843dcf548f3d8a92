"""Ridge, lasso and elastic net over a range of λ, with validation errors."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from sgdlab.errors import InputError
from sgdlab.limits import MB
from sgdlab.linear.exact.k_fold import FoldedTable
from sgdlab.linear.exact.lasso import Lasso
from sgdlab.linear.exact.leave_one_out import leave_one_out_errors
from sgdlab.linear.exact.problem import Problem, Task
from sgdlab.linear.exact.progress import Advance, Tracker
from sgdlab.linear.exact.shapes import pose, require_room
from sgdlab.training.checks import check_flag, check_share, numeric_arrays
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback
from sgdlab.training.threads import map_in_threads

GRID_SIZE = 100
DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class RegularizationPath:
    """L fits of p weights, in the user's units. What comes from validation is None if that was skipped."""

    l1_ratio: float
    reg_weights: np.ndarray  # (L,)
    coefs: np.ndarray  # (L, p)
    intercepts: np.ndarray  # (L,)
    degrees_of_freedom: np.ndarray  # (L,), not counting the intercept
    spreads: np.ndarray  # (p,) standard deviations; coefs·spreads are the standardised coefficients
    cv_error: np.ndarray | None  # (L,) mean squared error
    cv_se: np.ndarray | None  # (L,) its standard error

    @property
    def best(self) -> float | None:
        """The λ with the least validation error; of equals, the largest."""
        return None if self.cv_error is None else self._largest_within(self.cv_error.min())

    @property
    def one_se(self) -> float | None:
        """The largest λ whose error is within one standard error of the least."""
        if self.cv_error is None or self.cv_se is None:
            return None
        return self._largest_within((self.cv_error + self.cv_se)[self.reg_weights == self.best][0])

    @property
    def best_at_end(self) -> Literal["smallest", "largest"] | None:
        """Which end of the range `best` is at, if either: the optimum may then lie beyond it."""
        smallest, largest = self.reg_weights.min(), self.reg_weights.max()
        if smallest == largest:
            return None
        return "largest" if self.best == largest else "smallest" if self.best == smallest else None

    @property
    def entry_order(self) -> np.ndarray:
        """Columns in the order they become non-zero as λ falls, the larger first if several do at once."""
        descending = np.argsort(-self.reg_weights, kind="stable")
        present = (self.coefs != 0)[descending] & (self.l1_ratio > 0)
        columns = np.flatnonzero(present.any(axis=0))
        entries = present.argmax(axis=0)[columns]
        sizes = np.abs(self.coefs[descending[entries], columns]) * self.spreads[columns]
        return columns[np.lexsort((-sizes, entries))]

    def _largest_within(self, error: float) -> float:
        assert self.cv_error is not None
        return float(self.reg_weights[self.cv_error <= error].max())


def regularization_path(
    X: Any,
    y: Any,
    l1_ratio: float = 0.0,
    reg_weights: Any = None,
    cv: Literal["auto"] | int | Folds | None = "auto",
    standardize: bool = True,
    *,
    callback: Callback | None = None,
) -> RegularizationPath:
    """Minimise mean((Xw + w0 − y)²) + λ·((1 − l1_ratio)·‖w‖² + l1_ratio·‖w‖₁) for each λ.

    `reg_weights` defaults to 100 descending values that span the range in which the fit changes.
    `cv` is "auto" (leave-one-out for ridge, otherwise 10 folds), a number of folds, `Folds`, or None.
    `callback` may run on any thread, one call at a time. If it returns True, CancelledError is raised.
    """
    check_share("l1_ratio", l1_ratio)
    check_flag("standardize", standardize)
    task = Task(*numeric_arrays(X, y), standardize)
    given = None if reg_weights is None else _checked_reg_weights(reg_weights)
    folds = _folds(cv, l1_ratio, len(task.y))
    fold_cells = _fold_cells(task, l1_ratio, GRID_SIZE if given is None else len(given))
    require_room(task, 2 * fold_cells)
    tracker = Tracker(callback)

    table = None if folds is None else FoldedTable(task, folds)
    whole = pose(task) if table is None else table.whole
    share = 1 if cv is None else 1 / (1 + (DEFAULT_FOLDS if table is None else len(table.validated)))
    grid, coefs, freedom = _fit(whole, l1_ratio, given, tracker.stage("Fitting the path", share))
    cv_error = cv_se = None
    if table is not None:
        advance = tracker.stage("Validating", share)
        cv_error, cv_se = _k_fold_errors(table, l1_ratio, grid, advance, threaded=8 * fold_cells < 16 * MB)
    elif cv is not None:
        cv_error, cv_se = leave_one_out_errors(whole, grid, tracker.stage("Validating", 1 - share))
    intercepts = whole.intercepts(coefs)
    return RegularizationPath(
        float(l1_ratio), grid, coefs, intercepts, freedom, whole.spread, cv_error, cv_se
    )


def _fit(
    problem: Problem, l1_ratio: float, grid: np.ndarray | None, advance: Advance
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values of λ, the coefficients and the degrees of freedom."""
    if l1_ratio:
        lasso = Lasso(problem, l1_ratio)
        grid = _grid(*lasso.interesting_range()) if grid is None else grid
        coefs = lasso.coefs(grid, advance)
        return grid, coefs, lasso.degrees_of_freedom(coefs, grid, advance)
    squares = problem.spectrum.values**2
    if grid is None:
        # λ shrinks a direction by λ/(square + λ), and the best λ falls like 1/n.
        largest, smallest = squares[[0, -1]] if len(squares) else (1.0, 1.0)
        grid = _grid(1000 * largest, smallest / max(1000, problem.count))
    advance(1)
    return grid, problem.ridge(grid), np.sum(squares / (squares + grid[:, None]), axis=1)


def _grid(largest: float, smallest: float) -> np.ndarray:
    return largest * (smallest / largest) ** (np.arange(GRID_SIZE) / (GRID_SIZE - 1))


def _k_fold_errors(
    table: FoldedTable, l1_ratio: float, grid: np.ndarray, advance: Advance, *, threaded: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the folds' errors, weighted by their rows, and its standard error."""

    def fold_errors(fold: int) -> np.ndarray:
        problem = table.without(fold)
        if l1_ratio:
            return table.errors(fold, problem, Lasso(problem, l1_ratio).coefs(grid, advance))
        advance(1)
        return table.errors(fold, problem, problem.ridge(grid))

    rows, columns = table.task.X.shape
    work = len(table.validated) * len(grid) * columns * min(rows, columns) / 4 if threaded and l1_ratio else 0
    errors = np.array(map_in_threads(fold_errors, table.validated, work))
    shares = np.array([len(table.groups[fold]) for fold in table.validated], dtype=np.float64)
    shares /= shares.sum()
    mean = shares @ errors
    unit = mean.max() or 1.0  # the squares of squared errors must not overflow
    return mean, unit * np.sqrt(shares @ ((errors - mean) / unit) ** 2 / max(len(errors) - 1, 1))


def _fold_cells(task: Task, l1_ratio: float, grid_size: int) -> int:
    """The numbers held for one fit: its coefficients and, for the lasso, the standardised columns."""
    rows, columns = task.X.shape
    return columns * (grid_size + (min(rows, columns) if l1_ratio else 0))


def _checked_reg_weights(reg_weights: Any) -> np.ndarray:
    problem = "reg_weights must be a list of one or more finite numbers of 0 or more."
    try:
        grid = np.array(reg_weights, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    if grid.ndim != 1 or not grid.size or not (np.isfinite(grid) & (grid >= 0)).all():
        raise InputError(problem)
    return grid


def _folds(cv: Any, l1_ratio: float, rows: int) -> Folds | None:
    """None for leave-one-out, or for no validation."""
    if cv is None or isinstance(cv, Folds):
        return cv
    if rows < 3:
        raise InputError(
            f"Validation needs at least 3 rows, and there are {rows}. Add rows, or pass cv=None."
        )
    if isinstance(cv, str) and cv == "auto":
        return Folds.random(rows, min(DEFAULT_FOLDS, rows)) if l1_ratio else None
    if not (isinstance(cv, Integral) and 2 <= int(cv) <= rows):
        raise InputError(f'cv must be "auto", None or a number of folds from 2 to {rows:,}, not {cv!r}.')
    return Folds.random(rows, int(cv))
