"""How often an epoch visits each row.

One row of high leverage would make its batch overshoot, and so force a tiny step on all the others.
Such a row is split into several lighter visits, which fall in different batches.
"""

from typing import NamedTuple

import numpy as np

from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.preconditioner import Preconditioner
from sgdlab.linear.descent.rows import four_from, four_products
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.threads import map_row_blocks

# The most leverage that one visit carries, in mean leverages. An epoch grows by at most its reciprocal.
LEVERAGE_PER_VISIT = 2.0
PROBES = 8


class Visits(NamedTuple):
    repeats: np.ndarray  # the rows to visit again, after each has been visited once
    shares: np.ndarray  # what each row counts for per visit, so that a batch's gradient stays unbiased
    leverage: float  # the most that one visit carries


def plan_visits(
    objective: Objective, preconditioner: Preconditioner, batch_size: int, rng: np.random.Generator
) -> Visits:
    rows = len(objective.X)
    if batch_size >= rows:  # a full batch has no noise
        return Visits(np.empty(0, np.uint32), np.ones(rows, np.float32), 0.0)
    counts = leverages(objective, preconditioner, rng)
    most = LEVERAGE_PER_VISIT * float(counts.mean())
    counts /= most or 1.0
    np.maximum(np.ceil(counts, out=counts), 1, out=counts)
    heavy = np.flatnonzero(counts > 1)
    repeats = np.repeat(heavy.astype(np.uint32), counts[heavy].astype(np.intp) - 1)
    return Visits(repeats, np.divide(1 + len(repeats) / rows, counts, out=counts), most)


def leverages(objective: Objective, preconditioner: Preconditioner, rng: np.random.Generator) -> np.ndarray:
    """Each row's zᵀMz, estimated as the mean of (z·v)² over a few random v whose covariance is M."""
    probes = preconditioner.random_vectors(PROBES, rng) * (objective.inverse_scale / PROBES**0.5)
    result = np.empty(len(objective.X), np.float32)

    def fill(block: slice) -> None:
        _squared_products(objective, block.start, block.stop, probes, result)

    map_row_blocks(fill, len(result), probes.size / 4)
    return result


@kernel(fastmath=FAST_MATH)
def _squared_products(
    objective: Objective, start: int, stop: int, probes: np.ndarray, result: np.ndarray
) -> None:
    for k in range(start, stop, 4):
        rows = four_from(k, stop)
        a = b = c = d = 0.0
        for probe in range(len(probes)):
            pa, pb, pc, pd = four_products(objective.X, objective.centre, probes[probe], rows)
            a, b, c, d = a + pa * pa, b + pb * pb, c + pc * pc, d + pd * pd
        result[rows[0]], result[rows[1]], result[rows[2]], result[rows[3]] = a, b, c, d
