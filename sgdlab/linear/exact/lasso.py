"""Lasso and elastic net along a descending sequence of λ, each solution starting from the last."""

import numpy as np

from sgdlab.errors import InputError
from sgdlab.limits import require_memory
from sgdlab.linear.exact.active_set import FULL, STALLED, ActiveSet, descend
from sgdlab.linear.exact.dual_newton import DualNewton
from sgdlab.linear.exact.problem import Problem
from sgdlab.linear.exact.progress import Advance

WORK_PER_CALL = 5e9  # columns × rows × active columns × values of λ, so that a call stays short


class Lasso:
    def __init__(self, problem: Problem, l1_ratio: float) -> None:
        self.problem, self.l1_ratio = problem, l1_ratio
        self.columns, self.target = problem.compressed()

    def interesting_range(self) -> tuple[float, float]:
        """From the smallest λ at which every weight is zero, to one at which the penalty hardly acts."""
        if not (pull := float(np.abs(np.vecdot(self.columns, self.target)).max(initial=0))):
            return 1.0, 1e-4
        largest = 2 * pull / self.l1_ratio
        depth = 1e-4 if self.problem.count > len(self.columns) else 1e-3
        sizes = self.problem.size / self.problem.scale
        smallest = largest * depth * sizes.min() / sizes.max()
        if self.l1_ratio < 1:  # the ridge part does not scale with y, and must fade too
            smallest = min(smallest, depth * sizes.min() ** 2 / (1 - self.l1_ratio))
        return largest, smallest

    def coefs(self, reg_weights: np.ndarray, advance: Advance = lambda _: None) -> np.ndarray:
        """One row of coefficients, in the user's units, for each λ."""
        order = np.argsort(-reg_weights, kind="stable")
        positive = np.count_nonzero(reg_weights)
        weights = np.zeros((len(reg_weights), len(self.columns)))
        if self.columns.size and positive:
            self._descend(reg_weights[order[:positive]], weights, advance)
        weights /= self.problem.scale
        coefs = self.problem.widened(weights)
        if positive < len(reg_weights):
            coefs[positive:] = self.problem.ridge(np.zeros(1))
        return coefs if (order[1:] > order[:-1]).all() else coefs[np.argsort(order)]

    def degrees_of_freedom(self, coefs: np.ndarray, reg_weights: np.ndarray, advance: Advance) -> np.ndarray:
        """The trace of the ridge hat matrix of the non-zero columns; for the lasso, their number."""
        freedom = np.count_nonzero(coefs, axis=1).astype(np.float64)
        l2s, active = reg_weights * (1 - self.l1_ratio), None
        for index in l2s.nonzero()[0]:
            previous, active = active, coefs[index, self.problem.kept] != 0
            if previous is None or (active != previous).any():
                chosen = self.columns[active]
                gram = chosen @ chosen.T if len(chosen) < len(self.target) else chosen.T @ chosen
                squares = np.maximum(np.linalg.eigvalsh(gram), 0)
                advance(0)
            freedom[index] = np.sum(squares / (squares + l2s[index]))
        if not reg_weights.all():
            freedom[reg_weights == 0] = len(self.problem.spectrum.values)
        return freedom

    def _descend(self, reg_weights: np.ndarray, out: np.ndarray, advance: Advance) -> None:
        """By the active-set method while the non-zero weights fit its `capacity`, else by dual Newton."""
        columns, target = self.columns, self.target
        l1s, l2s = reg_weights * (self.l1_ratio / 2), reg_weights * (1 - self.l1_ratio)
        capacity = min(len(columns), len(target) + 1 if self.l1_ratio == 1 else 2 * len(target) + 50)
        weights = np.zeros(len(columns))
        state: ActiveSet | None = ActiveSet.at(columns, target, weights, capacity)
        dual, done = None, 0
        while done < len(reg_weights):
            solved, outcome = 0, FULL
            if state is not None:
                part = slice(done, done + max(1, int(WORK_PER_CALL / (columns.size * capacity))))
                solved, outcome = descend(state, target, l1s[part], l2s[part], out[part])
            if outcome == STALLED:
                raise InputError(
                    f"At λ = {reg_weights[done + solved]:.3g} the columns are too nearly dependent for the "
                    "lasso to be solved exactly. Use a larger λ, or ridge."
                )
            if outcome == FULL:
                dual = dual or DualNewton(columns, target)
                if dual.improve(weights, l1s[done + solved], l2s[done + solved]):
                    out[done + solved] = weights
                    solved += 1
                else:  # slower, but indifferent to conditioning
                    capacity = min(len(columns), 2 * max(capacity, int(np.count_nonzero(weights))))
                    require_memory(24 * capacity**2, "This elastic net", "Standardise, or use a larger λ.")
                fits = capacity == len(columns) or np.count_nonzero(weights) < 0.75 * capacity
                state = ActiveSet.at(columns, target, weights, capacity) if fits else None
            done += solved
            advance(solved / len(reg_weights))
