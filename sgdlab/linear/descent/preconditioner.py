"""A rough inverse of the loss's curvature, from a random sketch of the rows. It never sees the target."""

from typing import NamedTuple

import numpy as np

from sgdlab.limits import require_memory
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.rows import four_from, four_products
from sgdlab.training.batches import next_random
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.threads import map_row_blocks

BANDS = 4
ROWS_PER_COLUMN = 16
FEWEST_ROWS = 512
# A sketch needs this many rows per column to show every direction with about the right curvature.
ROWS_TO_RESOLVE = 3
MOST_COLUMNS_RESOLVED = 512
ROWS_WHEN_UNRESOLVED = 128
GROWTH = 4
FLAT = 4.0
# An eigenvalue this small beside the largest is rounding error: the columns are dependent.
RANK_TOLERANCE = 2e-15
PROBES = 6


class Preconditioner(NamedTuple):
    """M = diag(flat) + basisᵀ·diag(gains)·basis, which is about the inverse of half the Hessian."""

    basis: np.ndarray
    gains: np.ndarray
    flat: np.ndarray
    stretch: float  # roughly the most by which M overstates that inverse


def sketch_size(rows: int, columns: int, level: int) -> int:
    """At first at most half the table's rows. Each level has more, until it has as many as the table."""
    size = min(max(ROWS_PER_COLUMN * columns, FEWEST_ROWS), rows // 2)
    if size < ROWS_TO_RESOLVE * columns or columns > MOST_COLUMNS_RESOLVED:
        size = min(size, ROWS_WHEN_UNRESOLVED)
    return min(max(size // BANDS, 1) * BANDS * GROWTH**level, rows)


def build_preconditioner(objective: Objective, size: int, rng: np.random.Generator) -> Preconditioner:
    rows, columns = objective.X.shape
    require_memory(
        8 * (2 * size * columns + 4 * min(size, columns) ** 2),
        "Self-tuning SGD on this table",
        "Use fewer columns or a larger reg_weight.",
    )
    if size == rows:
        sketch, stretch = objective.rows(slice(None)), 1.0
    else:
        sketch, stretch = (
            np.zeros((size, columns)),
            (1 - min(columns / size, 1 / ROWS_TO_RESOLVE) ** 0.5) ** -2,
        )
        _add_to_sketch(objective, np.uint64(rng.bit_generator.random_raw()), sketch)
        sketch *= objective.inverse_scale / BANDS**0.5
    sketch /= rows**0.5
    if size >= ROWS_TO_RESOLVE * columns or size == rows > columns:
        return Preconditioner(*_full_inverse(objective, sketch), stretch)
    return Preconditioner(*_steep_inverse(objective, sketch, complete=size == rows), stretch)


def leverages(objective: Objective, preconditioner: Preconditioner, rng: np.random.Generator) -> np.ndarray:
    """Each row's zᵀMz, estimated from a few random probes whose covariance is M."""
    basis, gains, flat, _ = preconditioner
    noise = rng.standard_normal((PROBES, basis.shape[1]))
    if flat.any():  # the basis is orthonormal once divided by √flat
        root = np.sqrt(flat)
        probes = noise * root + ((noise / root) @ basis.T * (np.sqrt(1 + gains) - 1)) @ basis
    else:
        probes = noise[:, : len(gains)] * np.sqrt(gains) @ basis
    probes *= objective.inverse_scale / PROBES**0.5
    result = np.zeros(len(objective.X))

    def fill(block: slice) -> None:
        _squared_products(objective, block.start, block.stop, probes, result)

    map_row_blocks(fill, len(result), probes.size / 4)
    return result


def _full_inverse(objective: Objective, sketch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sketch's own inverse, leaving out the directions in which the loss is flat."""
    curvature = sketch.T @ sketch
    penalty = objective.reg_weight * objective.metric
    curvature.flat[:: len(curvature) + 1] += penalty
    balance = 1 / np.sqrt(1 + penalty)
    values, vectors = np.linalg.eigh(curvature * balance * balance[:, None])
    vectors *= balance[:, None]
    curved = values > RANK_TOLERANCE * values[-1]
    basis, level = vectors.T[curved], vectors[:, ~curved]
    if level.size:
        # Steps that are orthogonal to the flat directions lead to the solution of least norm.
        root = np.sqrt(objective.metric)
        level = np.linalg.qr(level * root[:, None])[0]
        basis -= (basis * root) @ level @ (level.T / root)
    return np.ascontiguousarray(basis), 1 / values[curved], np.zeros(len(values))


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
    real = values[values > 1e3 * RANK_TOLERANCE * values[-1]]
    if not real.size:
        real = np.ones(1)
    floor = real[0] if complete else FLAT * real[len(real) // 4]
    steep = values > floor
    rest = floor + objective.reg_weight
    basis = (vectors[:, steep] / np.sqrt(values[steep] * rest)).T @ sketch
    basis *= unit
    return basis, rest / (values[steep] + objective.reg_weight) - 1, unit**2 / rest


@kernel(fastmath=FAST_MATH)
def precondition(preconditioner: Preconditioner, gradient: np.ndarray, result: np.ndarray) -> None:
    """result = M @ gradient, on the weights before the bias."""
    basis = preconditioner.basis
    for j in range(basis.shape[1]):
        result[j] = preconditioner.flat[j] * gradient[j]
    for k in range(basis.shape[0]):
        along = 0.0
        for j in range(basis.shape[1]):
            along += basis[k, j] * gradient[j]
        along *= preconditioner.gains[k]
        for j in range(basis.shape[1]):
            result[j] += along * basis[k, j]


@kernel(fastmath={"contract"})
def _add_to_sketch(objective: Objective, state: np.uint64, sketch: np.ndarray) -> None:
    """Add each centred row, with a random sign, to one random row in each of the sketch's bands."""
    X, centre, height = objective.X, objective.centre, np.uint64(len(sketch) // BANDS)
    for i in range(X.shape[0]):
        state, bits = next_random(state)
        for band in range(BANDS):
            draw = (bits >> np.uint64(16 * band)) & np.uint64(0xFFFF)
            row = np.uint64(band) * height + ((draw >> np.uint64(1)) * height >> np.uint64(15))
            sign = 1.0 - 2.0 * (draw & np.uint64(1))
            for j in range(X.shape[1]):
                sketch[row, j] += sign * (X[i, j] - centre[j])


@kernel(fastmath=FAST_MATH)
def _squared_products(
    objective: Objective, start: int, stop: int, probes: np.ndarray, result: np.ndarray
) -> None:
    for k in range(start, stop, 4):
        rows = four_from(k, stop)
        a = b = c = d = 0.0
        for probe in range(len(probes)):
            products = four_products(objective.X, objective.centre, probes[probe], rows)
            a, b, c, d = (
                a + products[0] ** 2,
                b + products[1] ** 2,
                c + products[2] ** 2,
                d + products[3] ** 2,
            )
        result[rows[0]], result[rows[1]], result[rows[2]], result[rows[3]] = a, b, c, d
