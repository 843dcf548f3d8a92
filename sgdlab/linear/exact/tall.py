"""No more columns than rows: work with p×p matrices, and return to the rows only when those lose digits."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sgdlab.linear.exact import factors
from sgdlab.linear.exact.moments import Moments
from sgdlab.linear.exact.problem import Problem, Rows, Solution, Spectrum, Task
from sgdlab.linear.exact.refinement import refine
from sgdlab.training.compiling import kernel

REFINABLE_CONDITION = 1e10  # of the cross-products; each refinement step then gains five digits
UNREFINED_CONDITION = 1e3  # thirteen digits without refinement
ALWAYS_REFINED_CELLS = 50_000  # so few that refinement costs no time to speak of
# Relative to the largest, an eigenvalue of the cross-products is rounding below one, real above the other.
NULL_EIGENVALUE, REAL_EIGENVALUE = 1e-13, 1e-8


class Directions(NamedTuple):
    """The spectrum of the columns at unit size, where rank does not depend on their units."""

    values: np.ndarray
    target: np.ndarray
    vectors: np.ndarray
    null: np.ndarray  # one column for each exact dependence
    doubt: np.ndarray  # for each row of `null`, how much of it rounding could explain


class TallProblem(Problem):
    def __init__(self, task: Task, rows: Rows, moments: Moments, whole: "TallProblem | None" = None) -> None:
        """`whole` is the problem on every row, if this one is a part of it."""
        products = moments.scatter / moments.rows
        super().__init__(task, rows, moments.origin, moments.offset, products.diagonal())
        if not task.fit_intercept:
            mean = moments.origin + moments.offset
            products += np.outer(mean, mean)
        if len(self.kept) < len(self.spread):
            kept = np.append(self.kept, -1)
            products = products[kept][:, kept]
        self.whole = whole
        self.units = np.concatenate([self.size, [max(products[-1, -1], 0) ** 0.5 or 1.0]])
        products /= self.units
        products /= self.units[:, None]
        self.correlations = products  # of [X, y]

    def solve(self, reg_weight: float) -> Solution:
        gram = self.correlations[:-1, :-1]
        factor, condition = factors.cholesky_within(gram, REFINABLE_CONDITION)
        if factor is None:
            return self._solve_by_spectrum(reg_weight)
        if reg_weight:
            factor = factors.Cholesky(gram, reg_weight * (self.scale / self.size) ** 2)

        def newton_step(pull: np.ndarray) -> np.ndarray:
            return factor.solve(pull / self.size) / self.size

        weights = newton_step(self.correlations[-1, :-1] * self.size * self.units[-1])
        if condition > UNREFINED_CONDITION or self.task.X.size <= ALWAYS_REFINED_CELLS:
            coef, intercept = refine(self, weights, reg_weight, newton_step)
        else:
            coef = self.widened(weights)
            intercept = float(self.intercepts(coef))
        return Solution(coef, intercept, len(self.kept), self.kept[:0])

    def _solve_by_spectrum(self, reg_weight: float) -> Solution:
        values, _, vectors = self.spectrum
        coef, intercept = refine(
            self,
            self.ridge(np.array([reg_weight]))[0, self.kept],
            reg_weight,
            lambda pull: vectors @ (pull @ vectors / (values**2 + reg_weight)),
        )
        return Solution(coef, intercept, len(values), self.kept[self.directions.null.any(axis=1)])

    def ridge(self, reg_weights: np.ndarray) -> np.ndarray:
        values, target, vectors = self.spectrum
        return self.widened((values * target / (values**2 + reg_weights[:, None])) @ vectors.T)

    def compressed(self) -> tuple[np.ndarray, np.ndarray]:
        factor = factors.Cholesky(self.correlations, tolerance=8 * factors.EPSILON)
        root = np.zeros((len(self.units), factor.rank))
        _unpivot(factor.upper.T, factor.order, self.units, self.scale, root)
        return root[:-1], root[-1]

    @cached_property
    def spectrum(self) -> Spectrum:
        values, target, vectors, null, _ = self.directions
        stretch = self.size / self.scale
        if (stretch == 1).all():
            return Spectrum(values, target, vectors / self.scale[:, None])
        # The penalty and the norm see other units. Keep the weights orthogonal to `null` in those.
        dependent = null.any(axis=1)
        complement = np.linalg.qr((null / stretch[:, None])[dependent], mode="complete").Q[:, null.shape[1] :]
        basis = np.eye(len(stretch))
        basis = np.hstack([basis[:, ~dependent], basis[:, dependent] @ complement])
        left, values, right = factors.scaled_svd((values[:, None] * vectors.T * stretch) @ basis)
        return Spectrum(values, target @ left, basis @ right / self.scale[:, None])

    @cached_property
    def directions(self) -> Directions:
        squares, vectors = np.linalg.eigh(self.correlations[:-1, :-1])
        squares, vectors = squares[::-1], vectors[:, ::-1]
        largest = squares.max(initial=0)
        # If the whole table has no faint direction, whatever vanishes in a part is an exact dependence.
        trusted = self.whole is not None and self.whole.has_no_faint_direction
        real = squares > largest * (REAL_EIGENVALUE if trusted else 1 / factors.GRAM_CONDITION)
        if not real.all():
            clear_gap = (squares[~real] < NULL_EIGENVALUE * largest).all()
            if not (clear_gap and (trusted or self._vanish_on_rows(vectors[:, ~real], largest))):
                return self._directions_from_rows()
        values = np.sqrt(squares[real])
        target = self.units[-1] * (self.correlations[-1, :-1] @ vectors[:, real]) / values
        noise = factors.EPSILON * largest / values.min(initial=1)
        return _split(values, target, vectors, real, noise)

    @property
    def has_no_faint_direction(self) -> bool:
        squares = self.directions.values**2
        return bool((squares > REAL_EIGENVALUE * squares.max(initial=0)).all())

    def _vanish_on_rows(self, vectors: np.ndarray, largest: float) -> bool:
        """Cross-products cannot tell a singular value of 1e-8 from 0. One pass can, far cheaper than a QR."""
        weights = np.zeros((len(self.mean), vectors.shape[1]))
        weights[self.kept] = vectors / self.size[:, None]
        squares = sum(np.square(block @ weights).sum(axis=0) for block in self.centred_blocks(self.rows))
        return bool(np.all(squares <= factors.RANK_TOLERANCE**2 * largest * self.count))

    def _directions_from_rows(self) -> Directions:
        factor = factors.triangular_factor(self.centred_blocks(self.rows), len(self.mean)) / self.count**0.5
        left, values, right = np.linalg.svd(factor[:, self.kept] / self.size, full_matrices=False)
        noise = np.linalg.norm(right * self.rounding_noise(), axis=1)
        real = values > np.maximum(noise, factors.RANK_TOLERANCE * values[0])
        null_noise = values[~real].max(initial=factors.EPSILON * values[0])
        return _split(values[real], factor[:, -1] @ left[:, real], right.T, real, null_noise)


@kernel()
def _unpivot(
    factor: np.ndarray, order: np.ndarray, units: np.ndarray, scale: np.ndarray, root: np.ndarray
) -> None:
    """Put the rows of a lower factor of the correlations back in order, and in the penalty's units."""
    for row in range(len(factor)):
        j = order[row]
        stretch = units[j] / scale[j] if j < len(scale) else units[j]
        for k in range(min(row + 1, root.shape[1])):
            root[j, k] = factor[row, k] * stretch


def _split(
    values: np.ndarray, target: np.ndarray, vectors: np.ndarray, real: np.ndarray, noise: float
) -> Directions:
    """Separate the null vectors, and clear them of the columns that only `noise` has put there."""
    vectors, null = vectors[:, real], vectors[:, ~real]
    doubt = np.minimum(30 * noise * np.linalg.norm(vectors / values, axis=1), 1e-3)
    null[np.linalg.norm(null, axis=1) <= doubt] = 0
    return Directions(values, target, vectors, null, doubt)
