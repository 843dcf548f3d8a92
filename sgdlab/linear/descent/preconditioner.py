"""A rough inverse of the loss's curvature, from a random sketch of the rows. It never sees the target."""

from typing import NamedTuple

import numpy as np

from sgdlab.limits import require_memory
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.rows import add_four_rows, four_from, four_products
from sgdlab.linear.descent.sketch import ROWS_TO_RESOLVE, sketch_rows
from sgdlab.training.checks import read_only
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.scaling import ROUNDING

# Cross-products square the conditioning, so they are trusted only down to these relative curvatures.
SMALLEST_PIVOT = 1e-11
SMALLEST_EIGENVALUE = 1e-13
# A small sketch's eigenvalues scatter by chance. One that is this many times their median is real.
STEEP = 4.0


class Preconditioner(NamedTuple):
    """M = diag(flat) + basisᵀ·diag(gains)·basis, which is about the inverse of half the Hessian."""

    basis: np.ndarray
    gains: np.ndarray
    flat: np.ndarray
    stretch: float  # roughly the most by which M overstates that inverse
    resolved: bool  # whether M is about right in every direction, and not only in the steepest

    def random_vectors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Normal draws with covariance M."""
        noise = rng.standard_normal((count, self.basis.shape[1]))
        if self.resolved:
            return noise[:, : len(self.basis)] @ self.basis
        root = np.sqrt(self.flat)  # the basis divided by this is orthonormal
        return noise * root + ((noise / root) @ self.basis.T * (np.sqrt(1 + self.gains) - 1)) @ self.basis


def build_preconditioner(objective: Objective, size: int, rng: np.random.Generator) -> Preconditioner:
    """From a sketch of `size` rows."""
    rows, columns = objective.X.shape
    require_memory(
        8 * (3 * size * columns + 6 * min(size, columns) ** 2),
        "Self-tuning SGD on this table",
        "Use fewer columns or a larger reg_weight.",
    )
    sketch, complete = sketch_rows(objective, size, rng), size == rows
    # The Marchenko–Pastur law bounds how far a sketch understates a curvature.
    stretch = 1.0 if complete else (1 - min(columns / size, 1 / ROWS_TO_RESOLVE) ** 0.5) ** -2
    if size >= ROWS_TO_RESOLVE * columns or (complete and rows > columns):
        return Preconditioner(*_full_inverse(objective, sketch), stretch, resolved=True)
    return Preconditioner(*_steep_inverse(objective, sketch, complete), stretch, resolved=False)


def _full_inverse(objective: Objective, sketch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sketch's own inverse: by Cholesky, unless some columns are dependent or nearly so."""
    columns = sketch.shape[1]
    penalty = objective.reg_weight * objective.metric + (objective.inverse_scale == 0)
    balance = 1 / np.sqrt(1 + penalty)
    sketch *= balance
    diagonal = penalty * balance**2
    basis = _inverse_root(sketch.T @ sketch + np.diag(diagonal))
    if basis is None:
        basis = _pseudo_inverse_root(objective, np.vstack([sketch, np.diag(np.sqrt(diagonal))]), balance)
    basis *= balance
    return read_only(basis), np.ones(len(basis)), np.zeros(columns)


def _inverse_root(curvature: np.ndarray) -> np.ndarray | None:
    try:
        root = np.linalg.inv(np.linalg.cholesky(curvature))
    except np.linalg.LinAlgError:
        return None
    return root if np.abs(root).max() < SMALLEST_PIVOT**-0.5 else None


def _pseudo_inverse_root(objective: Objective, sketch: np.ndarray, balance: np.ndarray) -> np.ndarray:
    """Leave out the directions whose curvature is only the rounding error of the cells."""
    _, values, vectors = np.linalg.svd(np.linalg.qr(sketch, mode="r"))
    # A cell's own rounding grows with its distance from zero, and that of the mean with the number of rows.
    distance = np.abs(objective.centre * objective.inverse_scale)
    rounding = ROUNDING * (len(values) + distance + len(objective.X) / 32) * balance
    curved = values > np.abs(vectors) @ rounding
    basis = vectors[curved] / values[curved, None]
    # Steps at right angles to the level directions lead to the solution of least norm.
    root = np.sqrt(objective.metric) * balance
    level = np.linalg.qr((vectors[~curved] * root).T)[0]
    return basis - (basis * root) @ level @ (level.T / root)


def _steep_inverse(
    objective: Objective, sketch: np.ndarray, complete: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Invert the steepest directions and treat the others as equally curved.

    This works in the penalty's coordinates, where every step then stays in the span of the rows, as the
    solution of least norm does.
    """
    unit = 1 / np.sqrt(objective.metric)
    sketch *= unit
    values, vectors = np.linalg.eigh(sketch @ sketch.T)
    real = values[values > SMALLEST_EIGENVALUE * values[-1]]
    if not real.size:
        real = np.ones(1)
    floor = real[0] if complete else STEEP * real[len(real) // 2]
    steep = values > floor
    rest = floor + objective.reg_weight
    basis = (vectors[:, steep] / np.sqrt(values[steep] * rest)).T @ sketch
    basis *= unit
    return read_only(basis), rest / (values[steep] + objective.reg_weight) - 1, unit**2 / rest


@kernel(fastmath=FAST_MATH)
def precondition(preconditioner: Preconditioner, gradient: np.ndarray, result: np.ndarray) -> None:
    """result = M @ gradient, on the weights before the bias."""
    basis, gains, origin = preconditioner.basis, preconditioner.gains, np.zeros(preconditioner.flat.size)
    for j in range(origin.size):
        result[j] = preconditioner.flat[j] * gradient[j]
    for k in range(0, len(basis), 4):
        a, b, c, d = rows = four_from(k, len(basis))
        pa, pb, pc, pd = four_products(basis, origin, gradient, rows)
        factors = pa * gains[a], pb * gains[b] * (b > a), pc * gains[c] * (c > b), pd * gains[d] * (d > c)
        add_four_rows(basis, origin, result, rows, factors)
