"""A table of few rows whose cross-products resemble those of Z: each is a signed sum of random rows.

A plain sample of rows would miss rare categories and outliers. In a sum, every row leaves its mark.
"""

import numpy as np

from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.rows import centred
from sgdlab.training.batches import next_random
from sgdlab.training.compiling import FAST_MATH, kernel

# Each row goes into one sum of each band, so that two rare rows hardly ever merge for good.
BANDS = 4
ROWS_PER_COLUMN = 16
FEWEST_ROWS = 512
# With this many rows per column, a sketch shows every direction with about the right curvature.
ROWS_TO_RESOLVE = 3
# Beyond this, inverting every direction is too dear to start with, and a small sketch shows the steepest.
MOST_COLUMNS_RESOLVED = 512
ROWS_WHEN_UNRESOLVED = 128
GROWTH = 4


def sketch_size(rows: int, columns: int, level: int) -> int:
    """At first at most half the table's rows. Each level has more, until it has as many as the table."""
    size = min(max(ROWS_PER_COLUMN * columns, FEWEST_ROWS), rows // 2)
    if size < ROWS_TO_RESOLVE * columns or columns > MOST_COLUMNS_RESOLVED:
        size = min(size, ROWS_WHEN_UNRESOLVED)
    return min(max(size // BANDS, 1) * BANDS * GROWTH**level, rows)


def sketch_rows(objective: Objective, size: int, rng: np.random.Generator) -> np.ndarray:
    """S with `size` rows, for which SᵀS estimates ZᵀZ/n. With as many rows as Z, it is Z/√n."""
    rows, columns = objective.X.shape
    if size == rows:
        sketch = objective.rows(slice(None))
        sketch /= rows**0.5
    else:
        sketch = np.zeros((size, columns))
        _add_signed_rows(objective, np.uint64(rng.bit_generator.random_raw()), sketch)
        sketch *= objective.inverse_scale / (BANDS * rows) ** 0.5
    return sketch


@kernel(fastmath=FAST_MATH)
def _add_signed_rows(objective: Objective, state: np.uint64, sketch: np.ndarray) -> None:
    X, centre, height = objective.X, objective.centre, np.uint64(len(sketch) // BANDS)
    for i in range(X.shape[0]):
        state, bits = next_random(state)
        for band in range(BANDS):
            draw = (bits >> np.uint64(16 * band)) & np.uint64(0xFFFF)  # 15 bits for the row, 1 for the sign
            row = np.uint64(band) * height + ((draw >> np.uint64(1)) * height >> np.uint64(15))
            sign = 1.0 - 2.0 * (draw & np.uint64(1))
            for j in range(X.shape[1]):
                sketch[row, j] += sign * centred(X[i, j], centre[j])
