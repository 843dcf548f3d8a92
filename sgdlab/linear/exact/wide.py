"""More columns than rows: the weights are Zᵀα, so work with the n×n matrix ZZᵀ."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sgdlab.linear.exact import factors
from sgdlab.linear.exact.problem import BLOCK_CELLS, Problem, Rows, Solution, Spectrum, Task
from sgdlab.training.checks import check_squares, read_only
from sgdlab.training.compiling import kernel


class WideProblem(Problem):
    def __init__(self, task: Task, rows: Rows) -> None:
        self._X, self._rows = read_only(task.X), task.indices(rows)
        y = task.y[self._rows]
        origin = np.append(task.X[self._rows[0]], y[0])
        offset, variance = np.zeros((2, len(origin)))
        _measure_columns(self._X, read_only(y), self._rows, origin, offset, variance)
        check_squares(variance)
        super().__init__(task, rows, origin, offset, variance)
        self.target = (y - self.origin[-1] - self.offset[-1]) / self.count**0.5
        self._multipliers = 1 / (self.scale * self.count**0.5)

    def solve(self, reg_weight: float) -> Solution:
        # A column takes part in a dependence unless the rows span its axis. Projecting one random vector
        # on the rows tests that for all the columns at once.
        probe = np.random.default_rng(0).uniform(1, 2, len(self.kept))
        gram, probed = np.zeros((self.count, self.count)), np.zeros(self.count)
        for part, block in self._blocks():
            gram += block.T @ block
            probed += probe[part] @ block
        if self.task.fit_intercept:  # centring leaves a null vector of ones, which t has no part of
            gram += gram.trace() / self.count**2
        factor, condition = factors.cholesky(gram)
        if condition <= factors.GRAM_CONDITION:
            rank = self.count - self.task.fit_intercept
            projection = factors.cholesky_solve(factor, probed)
            factor = factors.cholesky(gram, reg_weight)[0] if reg_weight else factor
            dual = factors.cholesky_solve(factor, self.target)
        else:
            values, target, vectors = self.spectrum
            rank = len(values)
            projection = vectors @ (probed @ vectors / values**2)
            dual = vectors @ (target / (values**2 + reg_weight))
        weights, projected = self._combine_rows(np.array([dual, projection]))
        coef = self.widened(weights / self.scale)
        dependent = self.kept[np.abs(projected - probe) > 1e-8] if rank < len(self.kept) else self.kept[:0]
        return Solution(coef, float(self.intercepts(coef)), rank, dependent)

    def ridge(self, reg_weights: np.ndarray) -> np.ndarray:
        values, target, vectors = self.spectrum
        weights = self._combine_rows((target / (values**2 + reg_weights[:, None])) @ vectors.T)
        weights /= self.scale
        return self.widened(weights)

    def compressed(self) -> tuple[np.ndarray, np.ndarray]:
        return self._load(slice(None), np.empty((len(self.kept), self.count))), self.target

    @cached_property
    def spectrum(self) -> Spectrum:
        gram = np.zeros((self.count, self.count))
        for _, block in self._blocks():
            gram += block.T @ block
        squares, vectors = np.linalg.eigh(gram)
        real = slice(None, 0 if self.task.fit_intercept else None, -1)
        squares, vectors = squares[real], vectors[:, real]
        if (squares > gram.trace() * factors.EPSILON + squares.max(initial=0) / factors.GRAM_CONDITION).all():
            return Spectrum(np.sqrt(squares), self.target @ vectors, vectors)
        factor = factors.triangular_factor((block for _, block in self._blocks()), self.count)
        _, values, right = np.linalg.svd(factor)
        # One nearly constant column must not hide real directions, hence the cap.
        noise = np.minimum(self.rounding_noise(), 1e-7) * self.size / self.scale
        rank = np.sum(
            values > max(factors.RANK_TOLERANCE * values[0], np.linalg.norm(noise) / self.count**0.5)
        )
        return Spectrum(values[:rank], right[:rank] @ self.target, right[:rank].T)

    def _combine_rows(self, duals: np.ndarray) -> np.ndarray:
        """duals·Z"""
        weights = np.empty((len(duals), len(self.kept)))
        for part, block in self._blocks():
            np.matmul(duals, block.T, out=weights[:, part])
        return weights

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Zᵀ, a few of its rows at a time. Each block overwrites the one before."""
        step = max(BLOCK_CELLS // self.count, min(self.count, len(self.kept) // 8))
        buffer = np.empty((min(step, len(self.kept)), self.count))
        for start in range(0, len(self.kept), step):
            part = slice(start, start + step)
            yield part, self._load(part, buffer[: len(self.kept) - start])

    def _load(self, part: slice, block: np.ndarray) -> np.ndarray:
        columns, multipliers = self.kept[part], self._multipliers[part]
        _load_columns(self._X, self._rows, columns, self.origin, self.offset, multipliers, block)
        return block


@kernel(fastmath={"contract"})
def _measure_columns(
    X: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    origin: np.ndarray,
    offset: np.ndarray,
    variance: np.ndarray,
) -> None:
    share = 1 / len(rows)
    for i, row in enumerate(rows):
        for j in range(X.shape[1]):
            offset[j] += (X[row, j] - origin[j]) * share
        offset[-1] += (y[i] - origin[-1]) * share
    for i, row in enumerate(rows):
        for j in range(X.shape[1]):
            variance[j] += (X[row, j] - origin[j] - offset[j]) ** 2 * share
        variance[-1] += (y[i] - origin[-1] - offset[-1]) ** 2 * share


@kernel()
def _load_columns(
    X: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    origin: np.ndarray,
    offset: np.ndarray,
    multipliers: np.ndarray,
    block: np.ndarray,
) -> None:
    for k, j in enumerate(columns):
        first, second, multiplier = origin[j], offset[j], multipliers[k]
        for i in range(len(rows)):
            block[k, i] = (X[np.uintp(rows[i]), np.uintp(j)] - first - second) * multiplier
