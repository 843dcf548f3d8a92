"""Plain SGD, momentum and Adam: one step against each batch's gradient."""

import math
from collections.abc import Iterator

import numpy as np

from sgdlab.linear.descent.gradients import EQUAL_SHARES, all_rows, batch_gradient, full_loss
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.stability import POWER_ITERATIONS, Curvature
from sgdlab.linear.descent.state import State, short_calls
from sgdlab.training import batches
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.loop import in_background
from sgdlab.training.optimisers import OptimiserState, update
from sgdlab.training.schedules import step_sizes

# Step t counts about as t³ in the average, which forgets the start without knowing the end.
AVERAGE_POWER = 3
AUTO_STEPS = 10_000
AUTO_EPOCHS = (10, 200)


class ClassicLearner:
    """A `Learner` for the shared loop. None for `step_size` or `epochs` chooses them."""

    def __init__(
        self,
        objective: Objective,
        state: State,
        batch_size: int,
        shuffle: bool,
        *,
        step_size: float | None,
        epochs: int | None,
        schedule: str,
        average: bool,
    ) -> None:
        self.objective, self.state = objective, state
        self.batch_size, self.shuffle, self.schedule, self.average = batch_size, shuffle, schedule, average
        self.step_size = np.nan if step_size is None else float(step_size)
        steps_per_epoch = -(-len(objective.X) // batch_size)
        self.epochs = epochs or min(max(AUTO_STEPS // steps_per_epoch, AUTO_EPOCHS[0]), AUTO_EPOCHS[1])
        self._last_step = int(state.optimiser.steps[0]) + self.epochs * steps_per_epoch

    @property
    def weights(self) -> np.ndarray:
        return self.state.average if self.average else self.state.weights

    def run_epoch(self) -> Iterator[float]:
        if math.isnan(self.step_size):
            yield from in_background(self._choose_step, POWER_ITERATIONS * self.objective.X.size)
        state, size = self.state, self.batch_size
        order = all_rows(self.objective)
        if self.shuffle:
            batches.shuffle(order, state.rng)
        for run in short_calls(len(order), size, (size + 4) * len(state.weights)):
            if run.start:
                yield run.start * size / len(order)
            taken = int(state.optimiser.steps[0])
            steps = step_sizes(self.schedule, self.step_size, range(taken, taken + len(run)), self._last_step)
            rows = order[run.start * size : run.stop * size]
            _descend(
                self.objective, rows, size, EQUAL_SHARES, steps, state.weights, state.average, state.optimiser
            )

    def losses(self) -> tuple[float, None]:
        loss = full_loss(self.objective, self.weights)
        # The loop waits for a blow-up to be beyond doubt. At the end, one that has only begun counts too.
        if self.state.optimiser.steps[0] == self._last_step and loss > 2 * self.objective.initial_loss():
            limit = Curvature.of(self.objective).step_limit(self.state.method, self.batch_size)
            return (np.inf if self.step_size > limit else loss), None
        return loss, None

    def converged(self) -> bool:
        """These methods hover around the optimum, so they run all their epochs."""
        return False

    def stable_step(self) -> float:
        return Curvature.of(self.objective).safe_step(self.state.method, self.batch_size)

    def _choose_step(self) -> None:
        self.step_size = self.stable_step()


@kernel(fastmath=FAST_MATH)
def _descend(
    objective: Objective,
    order: np.ndarray,
    batch_size: int,
    shares: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    average: np.ndarray,
    optimiser: OptimiserState,
) -> None:
    gradient, scratch = np.empty(weights.size), np.empty(weights.size - 1)
    for batch in range(steps.size):
        start = batch * batch_size
        stop = min(start + batch_size, order.size)
        batch_gradient(objective, order, start, stop, shares, weights, gradient, scratch)
        update(weights, gradient, optimiser, steps[batch])
        pull = (AVERAGE_POWER + 1) / (AVERAGE_POWER + optimiser.steps[0])
        for j in range(weights.size):
            average[j] += pull * (weights[j] - average[j])
