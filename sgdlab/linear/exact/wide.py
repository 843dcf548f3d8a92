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
        self._multipliers = self.widened(1 / (self.scale * self.count**0.5))

    def solve(self, reg_weight: float) -> Solution:
        # A column takes part in a dependence unless the rows span its axis. Projecting one random vector
        # on the rows tests that for all the columns at once.
        probe = np.random.default_rng(0).uniform(1, 2, len(self.spread))
        gram, probed = np.zeros((self.count, self.count)), np.zeros(self.count)
        for part, block in self._blocks():
            gram += block @ block.T
            probed += block @ probe[part]
        if self.task.fit_intercept:  # centring leaves a null vector of ones, which t has no part of
            gram += gram.trace() / self.count**2
        factor, condition = factors.cholesky(gram)
        if condition <= factors.GRAM_CONDITION:
            rank, rotation = self.count - self.task.fit_intercept, None
            projection = factors.cholesky_solve(factor, probed)
            factor = factors.cholesky(gram, reg_weight)[0] if reg_weight else factor
            dual = factors.cholesky_solve(factor, self.target)
        else:
            values, target, vectors, rotation = self._decomposition
            rank = len(values)
            probed = probed if rotation is None else rotation @ probed
            projection = vectors @ (probed @ vectors / values**2)
            dual = vectors @ (target / (values**2 + reg_weight))
        weights, projected = self._combine_rows(np.array([dual, projection]), rotation)
        coef = weights * self._multipliers * self.count**0.5
        dependent = self.kept[(np.abs(projected - probe)[self.kept] > 1e-8) & (rank < len(self.kept))]
        return Solution(coef, float(self.intercepts(coef)), rank, dependent)

    def ridge(self, reg_weights: np.ndarray) -> np.ndarray:
        values, target, vectors, rotation = self._decomposition
        weights = self._combine_rows((target / (values**2 + reg_weights[:, None])) @ vectors.T, rotation)
        weights *= self._multipliers * self.count**0.5
        return weights

    def compressed(self) -> tuple[np.ndarray, np.ndarray]:
        columns, filled = np.empty((len(self.kept), self.count)), 0
        for part, block in self._blocks():
            kept = self._multipliers[part] > 0
            block = block.T if kept.all() else block.T[kept]
            columns[filled : filled + len(block)] = block
            filled += len(block)
        return columns, self.target

    @property
    def spectrum(self) -> Spectrum:
        values, target, vectors, rotation = self._decomposition
        return Spectrum(values, target, vectors if rotation is None else rotation.T @ vectors)

    @cached_property
    def _decomposition(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
        """The spectrum of rotation·Z, and the rotation, which is None if Z is well conditioned.

        It makes the rows nearly orthogonal. Without it, Zᵀα would square the condition number.
        """
        gram = np.zeros((self.count, self.count))
        for _, block in self._blocks():
            gram += block @ block.T
        squares, vectors = np.linalg.eigh(gram)
        real = slice(None, 0 if self.task.fit_intercept else None, -1)
        squares, vectors = squares[real], vectors[:, real]
        if (squares > squares.max(initial=0) / factors.GRAM_CONDITION).all():
            return np.sqrt(squares), self.target @ vectors, vectors, None

        _, values, right = np.linalg.svd(self._triangular_factor(None))
        # One nearly constant column must not hide real directions, hence the cap.
        noise = np.minimum(self.rounding_noise(), 1e-7) * self.size / self.scale
        floor = max(factors.RANK_TOLERANCE * values[0], np.linalg.norm(noise) / self.count**0.5)
        rotation = right[values > floor]
        _, values, vectors = factors.scaled_svd(self._triangular_factor(rotation))
        return values, rotation @ self.target @ vectors, vectors, rotation

    def _triangular_factor(self, rotation: np.ndarray | None) -> np.ndarray:
        blocks = (block.T for _, block in self._blocks(rotation))
        return factors.triangular_factor(blocks, self.count if rotation is None else len(rotation))

    def _combine_rows(self, duals: np.ndarray, rotation: np.ndarray | None) -> np.ndarray:
        """duals·rotation·Z"""
        weights = np.empty((len(duals), len(self.spread)))
        for part, block in self._blocks(rotation):
            np.matmul(duals, block, out=weights[:, part])
        return weights

    def _blocks(self, rotation: np.ndarray | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """rotation·Z, a few columns at a time, with zeros for constant ones. Each overwrites the last."""
        columns = len(self.spread)
        step = min(max(BLOCK_CELLS // self.count, min(self.count, columns // 8)), columns)
        buffer = np.empty(self.count * step)
        for start in range(0, columns, step):
            part = slice(start, min(start + step, columns))
            block = buffer[: self.count * (part.stop - start)].reshape(self.count, -1)
            _load(
                self._X,
                self._rows,
                start,
                self.origin[part],
                self.offset[part],
                self._multipliers[part],
                block,
            )
            yield part, block if rotation is None else rotation @ block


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
def _load(
    X: np.ndarray,
    rows: np.ndarray,
    start: int,
    origin: np.ndarray,
    offset: np.ndarray,
    multipliers: np.ndarray,
    block: np.ndarray,
) -> None:
    for i, row in enumerate(rows):
        values = X[row, start:]
        for j in range(len(origin)):
            block[i, j] = (values[j] - origin[j] - offset[j]) * multipliers[j]
