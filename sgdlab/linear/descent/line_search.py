"""How far to follow an epoch's move. The loss is quadratic, so gradients at two points give all between."""

import numpy as np

from sgdlab.linear.descent.gradients import all_rows, loss_and_gradient, without_target
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.state import State

# Interpolated gradients carry rounding errors forward. Once those may have grown this much, it measures.
MOST_DRIFT = 100.0


class LineSearch:
    """Keeps the `loss` and the full `gradient` at the state's weights, for one pass over the rows a move."""

    def __init__(self, objective: Objective, state: State) -> None:
        self.objective, self.state, self.rows = objective, state, all_rows(objective)
        self.loss, self.gradient = loss_and_gradient(objective, self.rows, state.weights)
        self._last_change = np.zeros(len(state.weights))  # of the gradient, over the last move
        if state.last_move.any():
            self._last_change = loss_and_gradient(without_target(objective), self.rows, state.last_move)[1]
        self._drift = 0.0

    def follow(self, move: np.ndarray) -> float:
        """Go to the best point in the plane of `move` and the last move, and return the multiple of `move`.

        So the loss never rises, whatever the move.
        """
        state = self.state
        loss, gradient = loss_and_gradient(self.objective, self.rows, state.weights + move)
        if not loss < np.inf:
            return 0.0
        change = gradient - self.gradient
        along, back = _best_mix(move, change, state.last_move, self._last_change, self.gradient)
        state.last_move = along * move + back * state.last_move
        state.weights += state.last_move
        self._drift = (self._drift + 1) * (abs(along - 1) + abs(back))
        if self._drift < MOST_DRIFT and loss < MOST_DRIFT * self.loss:
            self._last_change = along * change + back * self._last_change
            self.gradient = self.gradient + self._last_change
            self.loss = max(loss + float((gradient + self.gradient).dot(state.last_move - move)) / 2, 0.0)
        else:
            self.loss, gradient = loss_and_gradient(self.objective, self.rows, state.weights)
            self.gradient, self._last_change, self._drift = gradient, gradient - self.gradient, 0.0
        return along


def _best_mix(
    move: np.ndarray, change: np.ndarray, last_move: np.ndarray, last_change: np.ndarray, gradient: np.ndarray
) -> tuple[float, float]:
    """The multiples of two moves that minimise the loss, given how each changes the gradient."""
    new, cross, old = float(move.dot(change)), float(move.dot(last_change)), float(last_move.dot(last_change))
    slope, last_slope = float(gradient.dot(move)), float(gradient.dot(last_move))
    if not new > 0:
        return 0.0, 0.0
    overlap = cross / old if old > 0 else 0.0
    apart = new - overlap * cross
    if old <= 0 or apart < 1e-4 * new:  # the moves are all but parallel
        return -slope / new, 0.0
    along = (overlap * last_slope - slope) / apart
    return along, -last_slope / old - overlap * along
