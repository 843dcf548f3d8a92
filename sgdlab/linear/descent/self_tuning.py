"""The default solver: preconditioned mini-batch steps whose variance is reduced (SVRG).

An epoch starts from weights w with full gradient g. Each batch then adds to the epoch's move
−step·M·(g + ∇batch(w + move) − ∇batch(w)), whose noise shrinks with the distance still to go.
"""

from collections.abc import Iterator

import numpy as np

from sgdlab.linear.descent.gradients import batch_gradient, without_target
from sgdlab.linear.descent.line_search import LineSearch
from sgdlab.linear.descent.objective import PERFECT_FIT, Objective
from sgdlab.linear.descent.preconditioner import Preconditioner, build_preconditioner, precondition
from sgdlab.linear.descent.sketch import sketch_size
from sgdlab.linear.descent.state import State, short_calls
from sgdlab.linear.descent.visits import plan_visits
from sgdlab.training import batches
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.loop import in_background
from sgdlab.training.schedules import step_sizes

# The estimated excess loss, relative to the loss, at which it stops.
TOLERANCE = 1e-11
MAX_EPOCHS = 200
# With a good preconditioner, an epoch's steps need add up to only this many Newton steps. More adds noise.
TRAVEL = 5.0
BOLDEST = 8.0
# The sketch grows unless the excess loss falls by this factor in this many epochs.
EXPECTED_GAIN, REVIEW_EPOCHS = 1e4, 10


class SelfTuningLearner:
    """A `Learner` for the shared loop. With `epochs` of None it stops once it is at the optimum."""

    def __init__(
        self, objective: Objective, state: State, batch_size: int, shuffle: bool, *, epochs: int | None
    ) -> None:
        self.objective, self.state, self.batch_size, self.shuffle = objective, state, batch_size, shuffle
        self.epochs, self._stops_itself = epochs or MAX_EPOCHS, epochs is None
        self.step_size = np.nan  # the first of the latest epoch
        self._hessian, self._search = without_target(objective), LineSearch(objective, state)
        self._initial_loss = objective.initial_loss()
        self._at_optimum = False
        self._sketch_size = 0

    @property
    def weights(self) -> np.ndarray:
        return self.state.weights

    def run_epoch(self) -> Iterator[float]:
        rows, columns = self.objective.X.shape
        size = sketch_size(rows, columns, self.state.sketch_level)
        if size != self._sketch_size:
            work = columns * (4 * rows + size * min(size, columns) / 4)
            yield from in_background(lambda: self._prepare(size), work)
        move = np.zeros(columns + 1)
        yield from self._take_steps(move)
        # A move that has to be shortened came from steps that were too long, and the other way round.
        along = min(max(self._search.follow(move), 0.25), 4)
        self.state.boldness = min(self.state.boldness * along**0.5, BOLDEST)
        self._review()

    def losses(self) -> tuple[float, None]:
        return self._search.loss, None

    def converged(self) -> bool:
        return self._stops_itself and self._at_optimum

    def stable_step(self) -> float:
        return self.step_size

    def _prepare(self, size: int) -> None:
        rng = np.random.default_rng([self.state.seed, size])
        self._preconditioner = build_preconditioner(self.objective, size, rng)
        self._visits = plan_visits(self.objective, self._preconditioner, self.batch_size, rng)
        self._sketch_size = size

    def _take_steps(self, move: np.ndarray) -> Iterator[float]:
        preconditioner, visits, size = self._preconditioner, self._visits, self.batch_size
        order = np.concatenate([self._search.rows, visits.repeats])
        if self.shuffle:
            batches.shuffle(order, self.state.rng)
        count, gradient = -(-len(order) // size), self._search.gradient
        # A single step cannot blow up, since the line search scales it.
        newton_steps = 1 / (preconditioner.stretch + visits.leverage / size) if count > 1 else 1.0
        if preconditioner.resolved:
            newton_steps = min(newton_steps, 2 * TRAVEL / count)
        self.step_size = self.state.boldness * newton_steps / 2  # M inverts only half the Hessian
        for run in short_calls(len(order), size, (size + 4) * len(move) + preconditioner.basis.size):
            if run.start:
                yield run.start / count
            steps = step_sizes("decay", self.step_size, run, count)
            rows = order[run.start * size : run.stop * size]
            _descend(self._hessian, rows, size, visits.shares, steps, preconditioner, gradient, move)

    def _review(self) -> None:
        state, excess = self.state, self._estimated_excess()
        # Where the columns explain little, the weights are right only once the excess is small beside that.
        scale = min(self._search.loss, self._initial_loss - self._search.loss)
        self._at_optimum = excess <= TOLERANCE * max(scale, PERFECT_FIT * self._initial_loss)
        state.epochs_to_review -= 1
        if state.epochs_to_review > 0:
            return
        slow = excess * EXPECTED_GAIN > state.excess_at_review and not self._at_optimum
        if slow and self._sketch_size < len(self.objective.X):
            state.sketch_level += 1
            state.boldness, state.excess_at_review = 1.0, np.inf
        else:
            state.epochs_to_review, state.excess_at_review = REVIEW_EPOCHS, excess

    def _estimated_excess(self) -> float:
        """gᵀMg/4, which would be exact if M were."""
        gradient = self._search.gradient
        direction = np.zeros(len(gradient))
        precondition(self._preconditioner, gradient, direction)
        excess = float(gradient.dot(direction)) / 4
        if self._preconditioner.resolved:
            return excess
        # M may overlook gentle directions, so see what one weight alone could gain, and allow a margin.
        alone = gradient[:-1] ** 2 / (4 + 4 * self.objective.reg_weight * self.objective.metric)
        return 10 * max(excess, float(alone.max()))


@kernel(fastmath=FAST_MATH)
def _descend(
    hessian: Objective,
    order: np.ndarray,
    batch_size: int,
    shares: np.ndarray,
    steps: np.ndarray,
    preconditioner: Preconditioner,
    full_gradient: np.ndarray,
    move: np.ndarray,
) -> None:
    gradient, direction = np.zeros(move.size), np.empty(move.size - 1)
    has_moved = False
    for j in range(move.size):
        has_moved |= move[j] != 0
    for batch in range(steps.size):
        start = batch * batch_size
        stop = min(start + batch_size, order.size)
        if batch or has_moved:  # or else the correction is zero
            batch_gradient(hessian, order, start, stop, shares, move, gradient, direction)
        fullness = (stop - start) / batch_size  # a short batch is noisier, so it counts for less
        for j in range(direction.size):
            gradient[j] += full_gradient[j]
        precondition(preconditioner, gradient, direction)
        for j in range(direction.size):
            move[j] -= steps[batch] * fullness * direction[j]
