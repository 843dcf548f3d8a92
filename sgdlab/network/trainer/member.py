"""One network in training: its weights, its optimiser's state and its pass over the rows."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from sgdlab.network.kernels.descent import descend
from sgdlab.network.kernels.forward import Sizes, layers_of, weight_count
from sgdlab.network.trainer.recipe import Prior, Settings, row_work
from sgdlab.network.trainer.rows import Rows, Units
from sgdlab.training.batches import shuffle
from sgdlab.training.optimisers import initial_state
from sgdlab.training.schedules import step_sizes

STRETCH_WORK = 3e8  # weights × rows in one kernel call: 5 to 30 ms
STRETCH_VALUES = 1_000_000  # a large table's stretch is copied
UPDATE_ROWS = 16  # updating the weights costs as much as this many rows
WARM_UP = 0.05


class Member:
    def __init__(self, sizes: Sizes, method: str, strength: float, rng: np.random.Generator) -> None:
        self.sizes, self.strength, self.rng = sizes, strength, rng
        self.weights = _aligned_zeros(weight_count(sizes))
        self.optimiser = initial_state(method, self.weights)
        self.loss = 1.0  # over the last epoch's batches, on the standardised target
        self.reg_weight = 0.0

    def initialise(self, prior: Prior, sample: np.ndarray, units: Units) -> None:
        """Random weights, wide enough that the sigmoids bend within the range of the `sample` inputs."""
        rng, (p, m, k) = self.rng, self.sizes
        first, second, third = layers_of(self.weights, self.sizes)
        spread = max(float(sample.var(axis=0).sum()), 1) ** 0.5
        first[:-1] = rng.standard_normal((p, m), np.float32) * (units.varying[:, None] * (3 / spread))
        first[-1] = rng.standard_normal(m)
        second[:-1] = rng.standard_normal((m, k), np.float32) * (4 / m**0.5)
        third[:-1] = rng.standard_normal((k, 1)) * (0.5 / k**0.5)

        # Like a tree's splits, these units start as a step in one column, at the value of a random row.
        steps = np.arange(int(m * prior.step_share) if units.graded.any() else 0)
        columns = np.resize(rng.permutation(np.flatnonzero(units.graded)), len(steps))
        first[:-1, steps] *= 0.1
        first[columns, steps] = prior.sharpness * rng.choice([-1, 1], len(steps))
        first[-1, steps] = -(sample[rng.integers(len(sample), size=len(steps))] * first[:-1, steps].T).sum(
            axis=1
        )

    def restart_from(self, weights: np.ndarray) -> None:
        self.weights = _aligned_zeros(weights.size)
        self.weights[:] = weights
        for part in self.optimiser:
            part[:] = 0

    def run_epoch(self, rows: Rows, training: np.ndarray, settings: Settings, epoch: int) -> Iterator[float]:
        """Epoch number `epoch` of the schedule, yielding the share done after each kernel call."""
        order = training.copy()
        shuffle(order, self.rng)
        batch_size = min(settings.batch_size, len(order))
        batches = ceil(len(order) / batch_size)
        steps, total = range(epoch * batches, (epoch + 1) * batches), settings.epochs * batches
        warm_up = int(WARM_UP * total) if settings.schedule == "decay" else 0
        sizes = step_sizes(settings.schedule, settings.step_size, steps, total, warm_up)
        # A prior belief weighs against the data in proportion to the noise, for which the loss stands in.
        following_noise = self.strength * min(self.loss, 1) / len(order)
        self.reg_weight = following_noise if settings.reg_weight is None else settings.reg_weight

        vectors = self.weights, np.empty_like(self.weights), np.empty_like(self.weights)
        stretch = ceil(STRETCH_WORK / row_work(self.sizes) / (1 + UPDATE_ROWS / batch_size))
        stretch = min(stretch, ceil(STRETCH_VALUES / self.sizes[0]))
        squared_error = 0.0
        for start in range(0, len(order), stretch):
            chosen, place = rows.stretch(order[start : start + stretch]), (start, len(order), batch_size)
            squared_error += descend(
                chosen, place, self.sizes, vectors, tuple(self.optimiser), sizes, self.reg_weight
            )
            done = min(start + stretch, len(order))
            self.loss = squared_error / done
            yield done / len(order)


def _aligned_zeros(size: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    padded = np.zeros(size + 16, np.float32)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size]
