"""Half the objective's Hessian, AᵀA plus the penalty for A = [Z, 1]/√n, without a copy of the table."""

import numpy as np

from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.exact.moments import GroupMoments
from sgdlab.training.scaling import Scaling

# An eigenvalue this small beside the largest is rounding error.
LEVEL = 1e-14
BLOCK_CELLS = 2**18


class TallHessian:
    """Holds a small matrix with the same cross-products as A."""

    def __init__(self, objective: Objective, scaling: Scaling) -> None:
        rows, columns = objective.X.shape
        scatter = GroupMoments(objective.X, objective.y, [np.arange(rows)])[0].scatter[:-1, :-1]
        # Correlations, because covariances in mixed units would lose their small eigenvalues.
        spread = np.where(scaling.spread > 0, scaling.spread, np.inf)
        values, vectors = np.linalg.eigh(scatter / spread / spread[:, None] / rows)
        real = values > LEVEL * values[-1]
        self._root = np.zeros((real.sum() + 1, columns + 1))
        self._root[:-1, :-1] = (vectors[:, real] * np.sqrt(values[real])).T * scaling.spread
        self._root[-1] = *(scaling.mean - objective.centre), 1
        self._root[:, :-1] *= objective.inverse_scale

        root = self._root
        if objective.reg_weight:
            root = np.vstack([root, np.sqrt(objective.reg_weight) * np.eye(columns, columns + 1)])
            root[len(self._root) :][objective.inverse_scale == 0] = 0
        _, singular, directions = np.linalg.svd(root, full_matrices=False)
        curved = (objective.inverse_scale > 0).sum() + 1 if objective.reg_weight else len(singular)
        self.largest, self.smallest = float(singular[0] ** 2), float(singular[curved - 1] ** 2)
        self.steepest = directions[0]

    def mean_squares(self, vectors: np.ndarray) -> np.ndarray:
        """‖Av‖² for each row v."""
        return np.square(vectors @ self._root.T).sum(axis=1)


class WideHessian:
    """Refers to the table itself, and takes the eigenvalues from AAᵀ, which is the smaller product."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        rows, columns = objective.X.shape
        step = max(1, BLOCK_CELLS // rows)
        self._blocks = [slice(first, min(first + step, columns)) for first in range(0, columns, step)]
        products = np.ones((rows, rows))
        for block in self._blocks:
            Z = self._columns(block)
            products += Z @ Z.T
        values, vectors = np.linalg.eigh(products / rows)
        top = vectors[:, -1]
        steepest = np.concatenate([*(top @ self._columns(block) for block in self._blocks), [top.sum()]])
        self.steepest = steepest / np.linalg.norm(steepest)
        self.largest = float(values[-1] + objective.reg_weight * (1 - self.steepest[-1] ** 2))
        # The rows leave some directions level, so a penalty alone curves those. It spares the bias.
        gentlest = float(values[values > LEVEL * values[-1]][0])
        self.smallest = min(objective.reg_weight, 1.0) or gentlest

    def mean_squares(self, vectors: np.ndarray) -> np.ndarray:
        """‖Av‖² for each row v."""
        changes = vectors[:, -1] + sum(self._columns(block) @ vectors[:, block].T for block in self._blocks)
        return np.square(changes).mean(axis=0)

    def _columns(self, block: slice) -> np.ndarray:
        objective = self._objective
        return (objective.X[:, block] - objective.centre[block]) * objective.inverse_scale[block]
