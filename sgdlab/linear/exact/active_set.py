"""An active-set method for ½‖Zu − t‖² + ½·l2·‖u‖² + l1·‖u‖₁.

With the non-zero weights and their signs fixed, the loss is quadratic and one Newton step minimises it.
A weight that reaches zero on the way leaves the set; a column that pulls harder than l1 joins it. The
loss falls at every step, and the method ends when the optimality conditions hold for every column.
"""

from typing import Any, NamedTuple

import numpy as np

from sgdlab.linear.exact.updated_cholesky import dot, factor_row, remove_row, row_dot, solve
from sgdlab.training.compiling import FAST_MATH, kernel

# How far a column's pull zⱼᵀ(t − Zu) may be from optimal, relative to ‖zⱼ‖·‖t‖.
ACTIVE_TOLERANCE, ENTRY_TOLERANCE = 1e-13, 1e-11
SOLVED, FULL, STALLED = 0, 1, 2
_ZERO: Any = np.intp(0)  # a counter that starts at a plain 0 makes Numba compile its callees twice


class ActiveSet(NamedTuple):
    """The method's state, which carries over from one penalty to the next."""

    columns: np.ndarray  # Zᵀ
    weights: np.ndarray
    residual: np.ndarray
    signs: np.ndarray  # 0 outside the set
    members: np.ndarray  # the columns in the set, then spare slots
    gram: np.ndarray  # the members' cross-products, as a lower triangle
    factor: np.ndarray

    @classmethod
    def at(cls, columns: np.ndarray, target: np.ndarray, weights: np.ndarray, capacity: int) -> "ActiveSet":
        start = weights.nonzero()[0]
        members, gram = np.zeros(capacity, np.intp), np.empty((capacity, capacity))
        residual = target.copy()
        if count := len(start):
            members[:count], chosen = start, columns[start]
            gram[:count, :count] = chosen @ chosen.T
            residual -= weights[start] @ chosen
        return cls(columns, weights, residual, np.sign(weights), members, gram, np.empty_like(gram))


@kernel(fastmath=FAST_MATH)
def descend(
    state: ActiveSet, target: np.ndarray, l1s: np.ndarray, l2s: np.ndarray, out: np.ndarray
) -> tuple[int, int]:
    """Solve each penalty into a row of `out`. Returns how many were solved, and why not the next."""
    columns, weights, residual, signs, members, gram, factor = state
    rows, count = len(residual), _ZERO
    norms, pulls, ceilings = np.empty(len(weights)), np.empty(len(weights)), np.empty(len(weights))
    for j in range(len(weights)):
        norms[j] = np.sqrt(row_dot(columns, j, j, rows))
        pulls[j] = dot(columns, j, residual, rows)
        ceilings[j] = abs(pulls[j])
        count += signs[j] != 0
    descent, step, change, screened = (
        np.empty(len(members)),
        np.empty(len(members)),
        np.empty(rows),
        np.empty(rows),
    )
    target_norm = 0.0
    for i in range(rows):
        screened[i] = residual[i]
        target_norm += target[i] * target[i]
    target_norm = np.sqrt(target_norm)
    candidates = np.empty(len(weights), np.intp)

    for index in range(len(l1s)):
        l1, l2 = l1s[index], l2s[index]
        if l2 > 0:  # the lasso's factor does not depend on λ
            for slot in range(count):
                factor_row(gram, factor, slot, l2)
        patience = 100 + 10 * len(members)
        for steps in range(10 * patience):
            # Rounding can keep a nearly singular problem from the last digits: settle for up to 100 times less.
            unit = target_norm * (1 + steps // patience) ** 2
            settled = True
            for slot in range(count):
                j = members[slot]
                descent[slot] = pulls[j] - l2 * weights[j] - l1 * signs[j]
                settled &= abs(descent[slot]) <= ACTIVE_TOLERANCE * unit * norms[j]
            if not settled:
                solve(factor, count, descent, step)
                count = _advance(state, count, descent, step, l2, change)
                for slot in range(count):
                    pulls[members[slot]] = dot(columns, members[slot], residual, rows)
                continue
            _raise_ceilings(ceilings, norms, screened, residual)
            found = _ZERO
            for j in range(len(weights)):
                if ceilings[j] > l1 and signs[j] == 0:
                    pulls[j] = dot(columns, j, residual, rows)
                    ceilings[j] = abs(pulls[j])
                    candidates[found] = j
                    found += ceilings[j] - l1 > ENTRY_TOLERANCE * unit * norms[j]
            if found == 0:
                break
            if count == len(members):
                return index, FULL
            count = _admit(state, count, candidates, found, pulls, l2)
        else:
            return index, STALLED
        for slot in range(count):
            out[index, members[slot]] = weights[members[slot]]
    return len(l1s), SOLVED


@kernel(fastmath=FAST_MATH)
def _advance(
    state: ActiveSet, count: int, descent: np.ndarray, step: np.ndarray, l2: float, change: np.ndarray
) -> int:
    """Move along `step` to the least loss, or to the first zero weight, which leaves. Returns the new count.

    If a member is in the span of the others, the step runs along that dependence and so swaps it for one.
    """
    columns, weights, residual, signs, members, gram, factor = state
    slope = curvature = 0.0
    for i in range(len(change)):
        change[i] = 0.0
    for slot in range(count):
        j, amount = members[slot], step[slot]
        slope += descent[slot] * amount
        curvature += l2 * amount * amount
        for i in range(len(change)):
            change[i] += amount * columns[j, i]
    for i in range(len(change)):
        curvature += change[i] * change[i]
    length, leaving = slope / curvature, _ZERO - 1
    for slot in range(count):
        j = members[slot]
        if step[slot] * signs[j] < 0 and abs(weights[j]) <= length * abs(step[slot]):
            length, leaving = abs(weights[j] / step[slot]), slot
    for slot in range(count):
        weights[members[slot]] += length * step[slot]
    for i in range(len(change)):
        residual[i] -= length * change[i]
    if leaving < 0:
        return count
    weights[members[leaving]] = signs[members[leaving]] = 0.0
    for slot in range(leaving, count - 1):
        members[slot] = members[slot + 1]
    remove_row(gram, factor, count, leaving)
    return count - 1


@kernel(fastmath=FAST_MATH)
def _raise_ceilings(ceilings: np.ndarray, norms: np.ndarray, old: np.ndarray, new: np.ndarray) -> None:
    """Carry upper bounds on |pull| from the `old` residual to the `new`, sparing most columns a fresh look.

    For any α, |zᵀnew| ≤ |α|·|zᵀold| + ‖z‖·‖new − α·old‖.
    """
    overlap, squares, rest = 0.0, 1e-300, 0.0
    for i in range(len(old)):
        overlap += old[i] * new[i]
        squares += old[i] * old[i]
    ratio = overlap / squares
    for i in range(len(old)):
        rest += (new[i] - ratio * old[i]) ** 2
        old[i] = new[i]
    distance = np.sqrt(rest)
    for j in range(len(ceilings)):
        ceilings[j] = abs(ratio) * ceilings[j] + distance * norms[j]


@kernel(fastmath=FAST_MATH)
def _admit(
    state: ActiveSet, count: int, candidates: np.ndarray, found: int, pulls: np.ndarray, l2: float
) -> int:
    """Let the few candidates that pull hardest join. Returns the new count."""
    columns, _, residual, signs, members, gram, factor = state
    for admitted in range(min(found, 1 + count // 8, len(members) - count)):
        best, hardest = _ZERO, 0.0
        for candidate in range(found):
            j = candidates[candidate]
            if signs[j] == 0 and abs(pulls[j]) > (1 + 1e-9) * hardest:  # of twins the first, however rounded
                best, hardest = j, abs(pulls[j])
        members[count] = best
        for slot in range(count + 1):
            gram[count, slot] = row_dot(columns, members[slot], best, len(residual))
        if factor_row(gram, factor, count, l2) and admitted > 0:
            break  # it may be the twin of a column that has just joined
        signs[best] = 1.0 if pulls[best] > 0 else -1.0
        count += 1
    return count
