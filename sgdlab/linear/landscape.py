"""The loss around its exact minimum, for judging and drawing a run of SGD."""

from dataclasses import dataclass

import numpy as np

from sgdlab.limits import require_memory
from sgdlab.linear.descent.gradients import full_loss
from sgdlab.linear.descent.hessian import TallHessian, WideHessian
from sgdlab.linear.descent.objective import PERFECT_FIT, Objective
from sgdlab.linear.descent.stability import Curvature
from sgdlab.training.checks import check_choice, check_number, numeric_arrays
from sgdlab.training.optimisers import METHODS
from sgdlab.training.scaling import column_scaling

GRID_POINTS = 81
# The view leaves out points this many times as far from the optimum as the start, so a blow-up runs off it.
FARTHEST_SHOWN = 2.0
MARGIN = 0.15


@dataclass(frozen=True)
class Plane:
    """A slice of the loss with the optimum at (0, 0). `excess[i, j]` belongs to (x[j], y[i])."""

    x: np.ndarray
    y: np.ndarray
    excess: np.ndarray
    tracks: list[np.ndarray]
    x_label: str = "Along the valley"
    y_label: str = "Steepest direction"


class Landscape:
    """The loss of a model with an intercept, as a quadratic form around the optimum (coef, intercept).

    Distances and curvatures are in the coordinates where SGD steps with the same `standardize`.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        reg_weight: float,
        coef: np.ndarray,
        intercept: float,
        standardize: bool = True,
    ) -> None:
        check_number("reg_weight", reg_weight, zero=True)
        X, y = numeric_arrays(X, y)
        require_memory(40 * min(X.shape) ** 2, "Mapping this table's loss", "Use fewer columns.")
        scaling = column_scaling(X)
        objective = Objective.as_given(X, y, reg_weight, fit_intercept=True)
        if standardize:
            objective = objective.standardised(scaling)
        self._frame, self._optimum = objective.without_rows(), np.append(coef, intercept)
        self._hessian = WideHessian(objective) if X.shape[1] >= len(X) else TallHessian(objective, scaling)
        self.optimal_loss = full_loss(objective, objective.from_user_units(self._optimum))
        # A perfect fit leaves no loss to compare with, so a tiny share of the target's variance stands in.
        self.reference_loss = max(self.optimal_loss, PERFECT_FIT * float(y.var())) or 1.0
        self.curvature = Curvature.of(objective, steepest=2 * self._hessian.largest)
        # The steepest curvature over the gentlest. Directions in which the loss is level do not count.
        self.condition_number = self._hessian.largest / self._hessian.smallest

    def excess(self, track: np.ndarray) -> np.ndarray:
        """(loss − optimal loss)/optimal loss for each row of coefficients followed by an intercept."""
        return self._relative_rise(self._displacements(track))

    def step_limit(self, method: str = "sgd", batch_size: int | None = None) -> float:
        """The step size at which `method` starts to diverge: exact for a full batch, else an estimate."""
        check_choice("method", method, ("auto", *METHODS))
        return self.curvature.step_limit(method, batch_size)

    def plane(self, tracks: list[np.ndarray]) -> Plane:
        """The plane of the steepest direction and of the one across it in which the tracks stray most.

        The steepest direction is an axis of the quadratic form, so the two directions do not interact.
        """
        displacements = [self._displacements(track) for track in tracks]
        start = self._displacements(self._frame.to_user_units(np.zeros_like(self._optimum)))
        farthest = FARTHEST_SHOWN**2 * max(self._relative_rise(start)[0], 1)
        points = np.vstack([start, *displacements])
        points = points[self._relative_rise(points) <= farthest]
        axes = np.array([_main_direction(points, self._hessian.steepest), self._hessian.steepest])
        axes[start[0] @ axes.T > 0] *= -1  # start at the lower left
        along, across = (points @ axes.T).T
        gentle, steep = self._relative_rise(axes)

        low, high = min(along.min(), 0), max(along.max(), 0)
        width = high - low or np.abs(across).max() or 1.0
        x = np.linspace(low - MARGIN * width, high + 2 * MARGIN * width, GRID_POINTS)
        # High enough to show the valley's walls even if the tracks keep to its floor.
        height = max((1 + MARGIN) * np.abs(across).max(), width * min(0.5, 2 * np.sqrt(gentle / steep)))
        y = np.linspace(-1, 1, GRID_POINTS) * (height or width)
        excess = gentle * x**2 + steep * y[:, None] ** 2
        return Plane(x, y, excess, [displacement @ axes.T for displacement in displacements])

    def _displacements(self, track: np.ndarray) -> np.ndarray:
        """From the optimum. Subtracting before converting keeps the digits of a small difference."""
        return self._frame._replace(offset=0.0).from_user_units(np.atleast_2d(track) - self._optimum)

    def _relative_rise(self, displacements: np.ndarray) -> np.ndarray:
        penalty = self._frame.reg_weight * np.square(displacements[:, :-1]).sum(axis=1)
        return (self._hessian.mean_squares(displacements) + penalty) / self.reference_loss


def _main_direction(points: np.ndarray, excluded: np.ndarray) -> np.ndarray:
    """The unit vector at right angles to `excluded` along which `points` lie farthest from zero."""
    rest = points - np.outer(points @ excluded, excluded)
    rest = rest[:: -(-len(rest) // 200)]
    direction = np.linalg.eigh(rest @ rest.T)[1][:, -1] @ rest
    if np.linalg.norm(direction) <= 1e-9 * np.linalg.norm(points):  # they lie on one line: any will do
        direction = np.zeros_like(excluded)
        direction[np.abs(excluded).argmin()] = 1
    direction -= (direction @ excluded) * excluded
    return direction / np.linalg.norm(direction)
