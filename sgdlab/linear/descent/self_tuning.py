"""The default solver: preconditioned mini-batch steps with their variance reduced (SVRG).

An epoch starts from weights w with full gradient g. Each batch B moves by −step·M·(g + ∇B(w + move) − ∇B(w)),
whose noise shrinks with the distance left to go. docs/sgd.md gives the reasons.
"""

from collections.abc import Iterator

import numpy as np

from sgdlab.linear.descent.gradients import all_rows, batch_gradient, loss_and_gradient, without_target
from sgdlab.linear.descent.objective import PERFECT_FIT, Objective
from sgdlab.linear.descent.preconditioner import (
    Preconditioner,
    build_preconditioner,
    leverages,
    precondition,
    sketch_size,
)
from sgdlab.linear.descent.state import State, short_calls
from sgdlab.training import batches
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.loop import in_background
from sgdlab.training.schedules import step_sizes

TOLERANCE = 1e-11
MAX_EPOCHS = 200
LEVERAGE_PER_VISIT = 3.0
# The sum of an epoch's steps, in Newton steps. More would only add noise.
TRAVEL = 8.0
REVIEW_EPOCHS = 10
EXPECTED_GAIN = 1e4
BOLD = 1.0


class SelfTuningLearner:
    """A `Learner` for the shared loop. With `epochs` of None it stops once it is at the optimum."""

    def __init__(
        self, objective: Objective, state: State, batch_size: int, shuffle: bool, *, epochs: int | None
    ) -> None:
        self.objective, self.state, self.batch_size, self.shuffle = objective, state, batch_size, shuffle
        self.epochs, self._stops_itself = epochs or MAX_EPOCHS, epochs is None
        self.step_size = np.nan
        self._hessian, self._rows = without_target(objective), all_rows(objective)
        self._floor = PERFECT_FIT * objective.initial_loss()
        self._loss, self._gradient = loss_and_gradient(objective, self._rows, state.weights)
        self._last_change = np.zeros_like(state.weights)  # of the gradient, over the last move
        if state.last_move.any():
            self._last_change = loss_and_gradient(self._hessian, self._rows, state.last_move)[1]
        self._excess = np.inf
        self._prepared_size = 0

    @property
    def weights(self) -> np.ndarray:
        return self.state.weights

    def run_epoch(self) -> Iterator[float]:
        size = sketch_size(*self.objective.X.shape, self.state.sketch_level)
        if size != self._prepared_size:
            columns = self.objective.X.shape[1]
            work = 4 * self.objective.X.size + size * columns * min(size, columns) / 4
            yield from in_background(lambda: self._prepare(size), work)
        move = np.zeros_like(self.weights)
        yield from self._take_steps(move)
        self._settle(move)
        self._review()

    def losses(self) -> tuple[float, None]:
        return self._loss, None

    def converged(self) -> bool:
        return self._stops_itself and self._is_at_optimum()

    def stable_step(self) -> float:
        return self.step_size

    def _is_at_optimum(self) -> bool:
        return self._excess <= TOLERANCE * max(self._loss, self._floor)

    def _prepare(self, size: int) -> None:
        """Build the preconditioner, then split each row of high leverage into several lighter visits."""
        rng = np.random.default_rng([self.state.sketch_seed, size])
        self._preconditioner = build_preconditioner(self.objective, size, rng)
        visits = leverages(self.objective, self._preconditioner, rng)
        leverage = float(visits.mean())
        visits /= LEVERAGE_PER_VISIT * leverage or 1.0
        np.maximum(np.ceil(visits, out=visits), 1, out=visits)
        rows = len(self._rows)
        if self.batch_size >= rows:
            visits[:] = 1
        self._visits = np.repeat(self._rows, visits.astype(np.intp))
        self._shares = np.divide(len(self._visits) / rows, visits, out=visits)
        self._steps = -(-len(self._visits) // self.batch_size)
        safe = BOLD / (self._preconditioner.stretch + 2 * leverage / self.batch_size)
        # M inverts half the Hessian, so a Newton step has size 1/2.
        self.step_size = (
            min(safe, 2 * TRAVEL / self._steps) if not self._preconditioner.flat.any() else safe
        ) / 2
        self._prepared_size = size

    def _take_steps(self, move: np.ndarray) -> Iterator[float]:
        order, size = self._visits.copy(), self.batch_size
        if self.shuffle:
            batches.shuffle(order, self.state.rng)
        for run in short_calls(len(order), size, (size + 4) * len(move) + self._preconditioner.basis.size):
            if run.start:
                yield run.start / self._steps
            steps = step_sizes("decay", self.step_size, run, self._steps)
            rows = order[run.start * size : run.stop * size]
            _descend(
                self._hessian, rows, size, self._shares, steps, self._preconditioner, self._gradient, move
            )

    def _settle(self, move: np.ndarray) -> None:
        """Go to the best point in the plane of this epoch's move and the last, so the loss never rises.

        The loss is quadratic, so the gradients at the ends of the moves give it on the whole plane.
        """
        state = self.state
        loss, gradient = loss_and_gradient(self.objective, self._rows, state.weights + move)
        change = gradient - self._gradient
        along, back = _best_mix(move, change, state.last_move, self._last_change, self._gradient)
        state.last_move = along * move + back * state.last_move
        self._last_change = along * change + back * self._last_change
        self._gradient = self._gradient + self._last_change
        self._loss = max(loss + float((gradient + self._gradient) @ (state.last_move - move)) / 2, 0.0)
        state.weights += state.last_move

    def _review(self) -> None:
        """Estimate the loss still to lose, and ask for a larger sketch if it falls slowly."""
        state, direction = self.state, np.zeros_like(self._gradient)
        precondition(self._preconditioner, self._gradient, direction)
        self._excess = float(self._gradient @ direction) / 4
        if state.epochs_on_sketch % REVIEW_EPOCHS == 0:
            slow = self._excess * EXPECTED_GAIN > state.excess_at_review and not self._is_at_optimum()
            state.excess_at_review = self._excess
            if slow and self._prepared_size < len(self._rows):
                state.sketch_level += 1
                state.epochs_on_sketch, state.excess_at_review = -1, np.inf
        state.epochs_on_sketch += 1


def _best_mix(
    move: np.ndarray, change: np.ndarray, last_move: np.ndarray, last_change: np.ndarray, gradient: np.ndarray
) -> tuple[float, float]:
    """The multiples of two moves that minimise the loss, given how each changes the gradient."""
    new, cross, old = float(move @ change), float(move @ last_change), float(last_move @ last_change)
    slope, last_slope = float(gradient @ move), float(gradient @ last_move)
    if not new > 0:
        return 0.0, 0.0
    overlap = cross / old if old > 0 else 0.0
    apart = new - overlap * cross
    if old <= 0 or apart < 1e-4 * new:  # the moves are all but parallel
        return -slope / new, 0.0
    along = (overlap * last_slope - slope) / apart
    return along, -last_slope / old - overlap * along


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
    gradient, direction = np.empty(move.size), np.empty(move.size - 1)
    for batch in range(steps.size):
        start = batch * batch_size
        stop = min(start + batch_size, order.size)
        batch_gradient(hessian, order, start, stop, shares, move, gradient, direction)
        fullness = (stop - start) / batch_size  # a short batch is noisier, so it counts for less
        for j in range(direction.size):
            gradient[j] += full_gradient[j]
        precondition(preconditioner, gradient, direction)
        for j in range(direction.size):
            move[j] -= steps[batch] * fullness * direction[j]
