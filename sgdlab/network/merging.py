"""Lessons from which one network learns to predict as the average of several does."""

from collections.abc import Iterator

import numpy as np

from sgdlab.network.descent import outputs
from sgdlab.network.forward import Sizes
from sgdlab.network.member import STRETCH_WORK
from sgdlab.network.rows import COPY_VALUES, Rows

SWAP = 0.3
MIX = 0.3
POOL = 20000


def blank_lessons(rows: int, columns: int) -> Rows:
    count = min(max(min(POOL, 100 * rows), 3 * rows), COPY_VALUES // columns)
    return Rows(np.empty((count, columns), np.float32), np.empty(count, np.float32))


def write_lessons(
    lessons: Rows, rows: Rows, teachers: list[np.ndarray], sizes: Sizes, rng: np.random.Generator
) -> Iterator[None]:
    """Fill `lessons` with made-up rows and the teachers' mean prediction for each, pausing between blocks.

    Networks agree on the rows that they trained on. What their average knows better lies between those.
    """
    block = int(np.clip(STRETCH_WORK / (len(teachers) * teachers[0].size), 16, 4096))
    for start in range(0, len(lessons), block):
        inputs = lessons.inputs[start : start + block]
        own, other = (rows.inputs_at(rng.integers(len(rows), size=len(inputs))) for _ in range(2))
        # Each row takes a few of another row's values, and moves the rest a little toward it.
        swap_rate, pull = rng.random((2, len(inputs), 1), np.float32)
        swapped = rng.random(inputs.shape, np.float32) < SWAP * swap_rate
        inputs[:] = np.where(swapped, other, own + MIX * pull**2 * (other - own))
        predictions = [outputs(weights, sizes, inputs) for weights in teachers]
        lessons.targets[start : start + block] = np.mean(predictions, axis=0)
        yield
