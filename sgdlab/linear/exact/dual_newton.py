"""The elastic net when far more weights are non-zero than there are rows.

The weights follow from the residual r as u = soft(Zᵀr, l1)/l2, and r minimises the piecewise quadratic
½‖r − t‖² + ½·l2·‖u‖². Newton's method on that solves only n×n systems, and is exact once the signs hold.
"""

from contextlib import suppress

import numpy as np

from sgdlab.linear.exact.active_set import ENTRY_TOLERANCE
from sgdlab.linear.exact.problem import BLOCK_CELLS

MAX_STEPS = 100


class DualNewton:
    def __init__(self, columns: np.ndarray, target: np.ndarray) -> None:
        self.columns, self.target = columns, target
        self.active = np.zeros(len(columns), dtype=bool)
        self.gram = np.zeros((len(target), len(target)))  # ZZᵀ over the active columns
        self.tolerances = 10 * ENTRY_TOLERANCE * np.sqrt(np.vecdot(columns, columns) * (target @ target))

    def improve(self, weights: np.ndarray, l1: float, l2: float) -> bool:
        """Overwrite the weights of a nearby penalty with this one's. False if rounding prevents that."""
        residual = self.target - weights @ self.columns
        pulls = self.columns @ residual
        with suppress(np.linalg.LinAlgError):
            for _ in range(MAX_STEPS if l2 else 0):
                excess = _soft(pulls, l1)
                self._activate(excess != 0)
                descent = l2 * (self.target - residual) - excess @ self.columns
                step = np.linalg.solve(self.gram + l2 * np.eye(len(residual)), descent)
                change = self.columns @ step
                reached = _soft(pulls + change, l1)
                if (np.sign(reached) == np.sign(excess)).all():
                    actual = self.columns @ (self.target - reached @ self.columns / l2)
                    if (np.abs(actual - pulls - change) <= self.tolerances).all():
                        np.divide(reached, l2, out=weights)
                        return True
                for _ in range(30):  # halve the step until the loss still falls at its end
                    if l2 * step @ (residual + step - self.target) + change @ reached <= 0:
                        break
                    step, change = step / 2, change / 2
                    reached = _soft(pulls + change, l1)
                residual += step
                pulls += change
        return False

    def _activate(self, active: np.ndarray) -> None:
        changed, step = np.flatnonzero(active != self.active), max(BLOCK_CELLS // len(self.target), 256)
        for start in range(0, len(changed), step):
            chosen = changed[start : start + step]
            block = self.columns[chosen]
            self.gram += (block.T * np.where(active[chosen], 1.0, -1.0)) @ block
        self.active = active


def _soft(values: np.ndarray, threshold: float) -> np.ndarray:
    return values - values.clip(-threshold, threshold)
