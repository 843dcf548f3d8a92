"""More columns than rows: the weights are Zᵀα, so work with the n×n matrix ZZᵀ."""

from functools import cached_property

import numpy as np

from sgdlab.linear.exact import factors
from sgdlab.linear.exact.columns import Columns
from sgdlab.linear.exact.problem import Problem, Rows, Solution, Spectrum, Task
from sgdlab.training.checks import check_squares, read_only
from sgdlab.training.compiling import kernel


class WideProblem(Problem):
    def __init__(self, task: Task, rows: Rows) -> None:
        X, indices = read_only(task.X), task.indices(rows)
        y = task.y[indices]
        origin = np.append(X[indices[0]], y[0])
        offset, variance = np.zeros((2, len(origin)))
        _measure_columns(X, y, indices, origin, offset, variance)
        check_squares(variance)
        super().__init__(task, rows, origin, offset, variance)
        self.target = (y - self.origin[-1] - self.offset[-1]) / self.count**0.5
        self.to_units = self.widened(1 / self.scale)
        self.columns = Columns(X, indices, self.origin, self.offset, self.to_units / self.count**0.5)

    def solve(self, reg_weight: float) -> Solution:
        # A column takes part in a dependence unless the rows span its axis. Projecting one random vector
        # on the rows tests that for all the columns at once.
        probe = 1 + np.random.default_rng(0).random(len(self.spread))
        gram, probed = self.columns.gram(probe)
        if self.task.fit_intercept:  # centring leaves a null vector of ones, which t has no part of
            gram += gram.trace() / self.count**2
        factor, _ = factors.cholesky_within(gram, factors.GRAM_CONDITION)
        if factor is not None:
            rank, rotation = self.count - int(self.task.fit_intercept), None
            projection = factor.solve(probed)
            dual = (factors.Cholesky(gram, reg_weight) if reg_weight else factor).solve(self.target)
        else:
            values, target, vectors, rotation = self._decomposition
            rank = len(values)
            probed = probed if rotation is None else rotation @ probed
            projection = vectors @ (probed @ vectors / values**2)
            dual = vectors @ (target / (values**2 + reg_weight))
        weights, projected = self.columns.combine_rows(np.array([dual, projection]), rotation)
        coef = weights * self.to_units
        dependent = (np.abs(projected - probe) > 1e-8) & (self.to_units > 0) & (rank < len(self.kept))
        return Solution(coef, float(self.intercepts(coef)), rank, dependent.nonzero()[0])

    def ridge(self, reg_weights: np.ndarray) -> np.ndarray:
        values, target, vectors, rotation = self._decomposition
        coefs = self.columns.combine_rows((target / (values**2 + reg_weights[:, None])) @ vectors.T, rotation)
        coefs *= self.to_units
        return coefs

    def compressed(self) -> tuple[np.ndarray, np.ndarray]:
        return self.columns.transposed(), self.target

    @property
    def spectrum(self) -> Spectrum:
        values, target, vectors, rotation = self._decomposition
        return Spectrum(values, target, vectors if rotation is None else rotation.T @ vectors)

    @cached_property
    def _decomposition(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
        """The spectrum of rotation·Z, and the rotation, which is None if Z is well conditioned.

        It makes the rows nearly orthogonal. Without it, Zᵀα would square the condition number.
        """
        squares, vectors = np.linalg.eigh(self.columns.gram(np.zeros(len(self.spread)))[0])
        real = slice(None, 0 if self.task.fit_intercept else None, -1)
        squares, vectors = squares[real], vectors[:, real]
        if (squares > squares.max(initial=0) / factors.GRAM_CONDITION).all():
            return np.sqrt(squares), self.target @ vectors, vectors, None

        blocks = (block.T for _, block in self.columns.blocks())
        _, values, right = np.linalg.svd(factors.triangular_factor(blocks, self.count))
        # One nearly constant column must not hide real directions, hence the cap.
        noise = np.minimum(self.rounding_noise(), 1e-7) * self.size / self.scale
        floor = max(factors.RANK_TOLERANCE * values[0], np.linalg.norm(noise) / self.count**0.5)
        rotation = right[values > floor]
        blocks = ((rotation @ block).T for _, block in self.columns.blocks())
        _, values, vectors = factors.scaled_svd(factors.triangular_factor(blocks, len(rotation)))
        return values, rotation @ self.target @ vectors, vectors, rotation


@kernel(fastmath={"contract"})
def _measure_columns(
    X: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    origin: np.ndarray,
    offset: np.ndarray,
    variance: np.ndarray,
) -> None:
    """One pass is enough: the origin is one of the few rows, so it is never many spreads from the mean."""
    for i in range(len(rows)):
        row = rows[i]
        for j in range(X.shape[1]):
            deviation = X[row, j] - origin[j]
            offset[j] += deviation
            variance[j] += deviation * deviation
        offset[-1] += y[i] - origin[-1]
        variance[-1] += (y[i] - origin[-1]) * (y[i] - origin[-1])
    for j in range(len(origin)):
        offset[j] /= len(rows)
        variance[j] = variance[j] / len(rows) - offset[j] * offset[j]
