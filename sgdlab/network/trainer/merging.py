"""Lessons from which one network learns to predict as the average of several models does."""

from collections.abc import Callable

import numpy as np

from sgdlab.network.trainer.member import STRETCH_WORK
from sgdlab.network.trainer.rows import COPY_VALUES, Rows, Units

# Takes rows in the user's units and the same rows scaled.
Teacher = Callable[[np.ndarray, np.ndarray], np.ndarray]

LESSON_ROWS = 20_000
MOST_SWAPPED = 0.4


def lessons(
    X: np.ndarray,
    units: Units,
    teacher: Teacher,
    weights: int,
    rng: np.random.Generator,
    pause: Callable[[], None],
) -> Rows:
    """Made-up rows, labelled by a teacher that has this many `weights` in all.

    Networks agree on the rows that they trained on. What their average knows better lies between those.
    """
    count = min(max(min(LESSON_ROWS, 100 * len(X)), 3 * len(X)), COPY_VALUES // X.shape[1])
    made = Rows(np.empty((count, X.shape[1]), np.float32), np.empty(count, np.float32))
    block = int(np.clip(STRETCH_WORK / weights, 16, 2048))
    for start in range(0, count, block):
        pause()
        rows = np.arange(start, min(start + block, count))
        own, other = X[rows * len(X) // count], X[rng.integers(len(X), size=len(rows))]
        # Each row takes a few of another row's values, which keeps every column's values plausible.
        swapped = rng.random(own.shape) < rng.uniform(0, MOST_SWAPPED, (len(rows), 1))
        mixed = np.where(swapped, other, own)
        made.inputs[rows] = inputs = units.inputs(mixed)
        made.targets[rows] = teacher(mixed, inputs)
    return made
