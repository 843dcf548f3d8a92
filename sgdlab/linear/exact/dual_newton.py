"""The elastic net when far more weights are non-zero than there are rows.

The weights follow from the residual r as u = soft(Zᵀr, l1)/l2, and r minimises the piecewise quadratic
½‖r − t‖² + ½·l2·‖u‖². Newton's method on that solves only n×n systems, and is exact once the signs hold.
"""

import numpy as np

from sgdlab.linear.exact.problem import BLOCK_CELLS

MAX_STEPS = 200


class DualNewton:
    def __init__(self, columns: np.ndarray, target: np.ndarray) -> None:
        self.columns, self.target = columns, target
        self.active = np.zeros(len(columns), dtype=bool)
        self.gram = np.zeros((len(target), len(target)))  # ZZᵀ over the active columns

    def solve(self, start: np.ndarray, l1: float, l2: float) -> np.ndarray | None:
        """The weights, found from those for a nearby penalty; None if the method stalls."""
        residual = self.target - start @ self.columns
        pulls = self.columns @ residual
        for _ in range(MAX_STEPS):
            excess = _soft(pulls, l1)
            self._activate(excess != 0)
            descent = l2 * (self.target - residual) - excess @ self.columns
            step = np.linalg.solve(self.gram + l2 * np.eye(len(residual)), descent)
            change = self.columns @ step
            reached = _soft(pulls + change, l1)
            if (np.sign(reached) == np.sign(excess)).all() or np.abs(change).max() <= 1e-14 * l1:
                return reached / l2
            length = 1.0  # halved until the loss still falls at the end of the step
            while (
                l2 * step @ (residual + length * step - self.target) + change @ reached > 0 and length > 1e-9
            ):
                length /= 2
                reached = _soft(pulls + length * change, l1)
            residual += length * step
            pulls += length * change
        return None

    def _activate(self, active: np.ndarray) -> None:
        changed, step = np.flatnonzero(active != self.active), max(BLOCK_CELLS // len(self.target), 256)
        for start in range(0, len(changed), step):
            chosen = changed[start : start + step]
            block = self.columns[chosen]
            self.gram += (block.T * np.where(active[chosen], 1.0, -1.0)) @ block
        self.active = active


def _soft(values: np.ndarray, threshold: float) -> np.ndarray:
    return values - values.clip(-threshold, threshold)
