"""What a run carries from one epoch to the next, and so all that a warm start needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from sgdlab.linear.descent.objective import Objective
from sgdlab.training.loop import WORK_PER_CALL
from sgdlab.training.optimisers import OptimiserState, initial_state

# What a step costs beyond its rows, counted in numbers read.
WORK_PER_STEP = 50


@dataclass
class State:
    """It holds none of the data, so a fitted estimator stays small."""

    method: str
    frame: Objective  # the coordinates of the weights, as an objective without rows
    seed: int
    rng: np.random.Generator
    weights: np.ndarray
    # Only for plain SGD, momentum and Adam:
    average: np.ndarray
    optimiser: OptimiserState
    # Only for the self-tuning solver:
    last_move: np.ndarray
    boldness: float = 1.0  # a learnt factor on the step size
    sketch_level: int = 0
    epochs_to_review: int = 0
    excess_at_review: float = np.inf

    @classmethod
    def start(cls, method: str, objective: Objective, seed: int, weights: np.ndarray) -> "State":
        frame, rng = objective.without_rows(), np.random.default_rng(seed)
        optimiser, last_move = initial_state(method, weights), np.zeros(len(weights))
        return cls(method, frame, seed, rng, weights, weights.copy(), optimiser, last_move)

    def can_resume(self, method: str, objective: Objective) -> bool:
        """What an optimiser remembers means nothing to another, or in other coordinates."""
        coordinates = attrgetter("centre", "inverse_scale", "offset", "learns_bias")
        same = map(np.array_equal, coordinates(objective), coordinates(self.frame))
        return method == self.method and all(same)


def short_calls(rows: int, batch_size: int, work_per_batch: int) -> Iterator[range]:
    """An epoch's batch numbers, in runs that are short enough for one kernel call each."""
    batches = -(-rows // batch_size)
    per_call = max(1, WORK_PER_CALL // (work_per_batch + WORK_PER_STEP))
    return (range(first, min(first + per_call, batches)) for first in range(0, batches, per_call))
