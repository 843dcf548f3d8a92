"""What a run carries from one epoch to the next, and so all that a warm start needs."""

from collections.abc import Iterator
from dataclasses import dataclass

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
    weights: np.ndarray
    average: np.ndarray
    optimiser: OptimiserState
    rng: np.random.Generator
    # The self-tuning solver's own:
    last_move: np.ndarray
    sketch_seed: int
    boldness: float = 1.0  # a learnt factor on the step size
    sketch_level: int = 0
    epochs_to_review: int = 0
    excess_at_review: float = np.inf

    @classmethod
    def start(cls, method: str, objective: Objective, rng: np.random.Generator) -> "State":
        weights, average, last_move = np.zeros((3, len(objective.centre) + 1))
        optimiser, seed = initial_state(method, weights), rng.bit_generator.random_raw()
        return cls(method, objective.without_rows(), weights, average, optimiser, rng, last_move, seed)

    def resumed(self, method: str, objective: Objective) -> "State":
        """The state with which to go on. Another method or scaling keeps the weights but not the rest."""
        frame = objective.without_rows()
        same = ("centre", "inverse_scale", "offset", "learns_bias")
        if method == self.method and all(
            np.array_equal(getattr(frame, n), getattr(self.frame, n)) for n in same
        ):
            return self
        state = State.start(method, objective, self.rng)
        state.weights[:] = state.average[:] = frame.from_user_units(self.frame.to_user_units(self.weights))
        return state


def short_calls(rows: int, batch_size: int, work_per_batch: int) -> Iterator[range]:
    """An epoch's batch numbers, in runs that are short enough for one kernel call each."""
    batches = -(-rows // batch_size)
    per_call = max(1, WORK_PER_CALL // (work_per_batch + WORK_PER_STEP))
    return (range(first, min(first + per_call, batches)) for first in range(0, batches, per_call))
