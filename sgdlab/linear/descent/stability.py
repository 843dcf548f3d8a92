"""How large a step plain SGD, momentum and Adam can take."""

from dataclasses import dataclass

import numpy as np

from sgdlab.linear.descent.gradients import all_rows, loss_and_gradient, without_target
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.rows import centred
from sgdlab.training.checks import check_squares
from sgdlab.training.compiling import FAST_MATH, kernel
from sgdlab.training.optimisers import MOMENTUM

SAMPLED_ROWS = 1000
POWER_ITERATIONS = 12


@dataclass(frozen=True)
class Curvature:
    """Second derivatives of the loss. A step overshoots when its size times the curvature exceeds 2."""

    steepest: float  # the Hessian's largest eigenvalue
    typical_row: float  # the mean of 2‖z‖², the curvature of one row's own loss
    rare_row: float  # the same for the rows that decide a direction alone, as a rare category's do
    worst_row: float
    rows: int
    weights: int
    initial_loss: float

    @classmethod
    def of(cls, objective: Objective, steepest: float | None = None) -> "Curvature":
        (rows, columns), bias = objective.X.shape, objective.learns_bias
        lengths = np.empty(rows)
        _squared_lengths(objective, lengths)
        # The textbook loop makes no pass to check X, so this is where NaN is told from divergence.
        check_squares(lengths)
        longest, mean = int(lengths.argmax()), float(lengths.mean())
        return cls(
            # A table of zeros is flat, and any step will do.
            steepest=(_power_iteration(objective) if steepest is None else steepest) or 1.0,
            typical_row=2 * (mean + bias),
            rare_row=2 * (max(mean, _mean_length_along(objective, longest, lengths)) + bias),
            worst_row=2 * (float(lengths[longest]) + bias),
            rows=rows,
            weights=columns + bias,
            initial_loss=objective.initial_loss(),
        )

    def step_limit(self, method: str, batch_size: int | None = None) -> float:
        """The step at which training starts to diverge: exact for a full batch, else an estimate."""
        if method == "adam":
            # Adam moves each weight by about the step size. Beyond this, one move can double the loss.
            return float(np.sqrt(2 * (self.initial_loss or 1.0) / (self.steepest * self.weights)))
        momentum = MOMENTUM if method == "momentum" else 0.0
        noise = self._variance_share(batch_size or self.rows) * self.rare_row
        return 2 / (self.steepest / (1 + momentum) + noise / (1 - momentum))

    def safe_step(self, method: str, batch_size: int) -> float:
        """A step that is stable even on the batch that holds the worst row, and on the short last one."""
        if method == "adam":
            return self.step_limit(method) / 10
        full, short = (
            self.steepest + self._variance_share(size) * self.worst_row
            for size in (batch_size, self.rows % batch_size or batch_size)
        )
        step = min(1 / full, 2 / short)
        if method == "sgd":
            return step
        # Momentum carries each batch's noise for about 1/(1 − β) steps.
        noise = self._variance_share(batch_size) * self.rare_row / (1 - MOMENTUM)
        return 1 / (3 / step + 2 * noise)

    def batch_noise(self, batch_size: int) -> float:
        """The curvature that a batch adds by differing from the whole table."""
        return self._variance_share(batch_size) * self.typical_row

    def _variance_share(self, batch_size: int) -> float:
        """The variance of a batch's mean as a share of one row's, for rows drawn without replacement."""
        return max(self.rows - batch_size, 0) / (batch_size * max(self.rows - 1, 1))


def _power_iteration(objective: Objective) -> float:
    """The Hessian's largest eigenvalue on a sample of rows. What the sample misses, `worst_row` covers."""
    rng = np.random.default_rng(0)
    rows = all_rows(objective)
    if len(rows) > SAMPLED_ROWS:
        rows = rng.choice(rows, SAMPLED_ROWS, replace=False)
    hessian = without_target(objective)
    vector, length = rng.standard_normal(len(objective.centre) + 1), 0.0
    for _ in range(POWER_ITERATIONS):
        vector = loss_and_gradient(hessian, rows, vector / np.linalg.norm(vector))[1]
        largest = np.abs(vector).max()
        if largest == 0:
            return 0.0
        vector /= largest  # raw columns can be too large to square twice
        length = float(largest * np.linalg.norm(vector))
    return length


def _mean_length_along(objective: Objective, row: int, lengths: np.ndarray) -> float:
    """The mean of ‖z‖², with each row weighted by how far it extends in the direction of `row`."""
    z = objective.rows(slice(row, row + 1))[0]
    direction = z / (np.linalg.norm(z) or 1.0) * objective.inverse_scale
    extents = objective.X @ direction
    extents -= objective.centre @ direction
    extents *= extents
    extents /= extents.sum() or 1.0
    return float(extents @ lengths)


@kernel(fastmath=FAST_MATH)
def _squared_lengths(objective: Objective, lengths: np.ndarray) -> None:
    for i in range(lengths.size):
        length = 0.0
        for j in range(objective.X.shape[1]):
            length += (centred(objective.X[i, j], objective.centre[j]) * objective.inverse_scale[j]) ** 2
        lengths[i] = length
