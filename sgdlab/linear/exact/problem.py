"""A set of rows to fit, with the centring and scaling that its own statistics give."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgdlab.training.scaling import ROUNDING

BLOCK_CELLS = 2**16  # how many numbers are copied out of X at a time

# Some rows of a table, as groups of indices; None for all of them.
Rows = list[np.ndarray] | None


@dataclass(frozen=True)
class Task:
    X: np.ndarray
    y: np.ndarray
    standardize: bool = True
    fit_intercept: bool = True

    def count(self, rows: Rows) -> int:
        return len(self.y) if rows is None else sum(map(len, rows))

    def indices(self, rows: Rows) -> np.ndarray:
        return np.arange(len(self.y)) if rows is None else np.concatenate(rows)


class Spectrum(NamedTuple):
    """Z = U·diag(values)·Vᵀ, without the directions that are only rounding error."""

    values: np.ndarray  # descending
    target: np.ndarray  # Uᵀt
    vectors: np.ndarray  # the smaller of the two: V in the user's units if tall, U if wide


class Solution(NamedTuple):
    coef: np.ndarray
    intercept: float
    rank: int
    dependent: np.ndarray  # indices of the columns that take part in an exact dependence


class Problem(ABC):
    """Minimise ‖Zu − t‖² + penalty(u), where Z = (X − mean)/(scale·√n), t = (y − mean)/√n and u = scale·w.

    Z has only the `kept` columns. Without an intercept, nothing is centred.
    """

    def __init__(
        self, task: Task, rows: Rows, origin: np.ndarray, offset: np.ndarray, variance: np.ndarray
    ) -> None:
        """The statistics are those of [X, y], with mean origin + offset."""
        self.task, self.rows = task, rows
        self.count = task.count(rows)
        mean = origin + offset
        magnitude = np.abs(mean[:-1])
        self.spread = np.sqrt(np.maximum(variance[:-1], 0))
        self.spread[self.spread <= ROUNDING * magnitude] = 0
        if task.fit_intercept:
            self.origin, self.offset, self.mean = origin, offset, mean
            size = scale = self.spread
        else:
            self.origin = self.offset = self.mean = np.zeros_like(mean)
            size, scale = np.hypot(self.spread, magnitude), np.where(self.spread > 0, self.spread, magnitude)
        self.kept = size.nonzero()[0]
        self.size = size[self.kept]  # the root mean square of each kept column, once centred
        self.scale = scale[self.kept] if task.standardize else np.ones(len(self.kept))

    @property
    @abstractmethod
    def spectrum(self) -> Spectrum: ...

    @abstractmethod
    def solve(self, reg_weight: float) -> Solution:
        """Ridge for one λ, as accurately as possible."""

    @abstractmethod
    def ridge(self, reg_weights: np.ndarray) -> np.ndarray:
        """One row of coefficients, in the user's units, for each λ."""

    @abstractmethod
    def compressed(self) -> tuple[np.ndarray, np.ndarray]:
        """Zᵀ and t, or a stand-in with fewer rows and the same cross-products."""

    def intercepts(self, coefs: np.ndarray) -> np.ndarray:
        return self.mean[-1] - np.vecdot(coefs, self.mean[:-1])

    def centred_blocks(self, rows: Rows = None) -> Iterator[np.ndarray]:
        """Centred [X, y] for any rows of the table, a few at a time."""
        X, y = self.task.X, self.task.y
        step = max(BLOCK_CELLS // X.shape[1], min(2 * X.shape[1], len(X) // 8), 1)
        indices = None if rows is None else self.task.indices(rows)
        for start in range(0, self.task.count(rows), step):
            chosen = slice(start, start + step) if indices is None else indices[start : start + step]
            block = np.column_stack([X[chosen], y[chosen]])
            block -= self.origin
            block -= self.offset
            yield block

    def widened(self, weights: np.ndarray) -> np.ndarray:
        """Weights of the kept columns, along the last axis, with zeros put in for the others."""
        if len(self.kept) == len(self.spread):
            return weights
        coefs = np.zeros((*weights.shape[:-1], len(self.spread)))
        coefs[..., self.kept] = weights
        return coefs

    def rounding_noise(self) -> np.ndarray:
        """How far rounding its cells can move each kept column, relative to its `size`."""
        return ROUNDING / 2 * np.hypot(1, self.mean[self.kept] / self.size)
