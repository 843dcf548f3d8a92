"""An active-set method for ½‖Zu − t‖² + ½·l2·‖u‖² + l1·‖u‖₁.

With the non-zero weights and their signs fixed, the loss is quadratic and one Newton step minimises it.
A weight that reaches zero on the way leaves the set; a column that pulls harder than l1 joins it. The
loss falls at every step, and the method ends when the optimality conditions hold for every column.
"""

from typing import NamedTuple

import numpy as np

from sgdlab.training.compiling import FAST_MATH, kernel

# How far a column's pull zⱼᵀ(t − Zu) may be from optimal, relative to ‖zⱼ‖·‖t‖.
ACTIVE_TOLERANCE, ENTRY_TOLERANCE = 1e-13, 1e-11
# A column in the span of the active ones gets this pivot. Newton's step then runs along the dependence
# until a weight reaches zero, which swaps the two.
SMALLEST_PIVOT = 1e-13
SOLVED, FULL, STALLED = 0, 1, 2


class ActiveSet(NamedTuple):
    """The method's state, which carries over from one penalty to the next."""

    columns: np.ndarray  # Zᵀ
    norms: np.ndarray
    weights: np.ndarray
    residual: np.ndarray
    signs: np.ndarray  # 0 outside the set
    ceilings: np.ndarray  # upper bounds on |pull|, which spare most columns a fresh look
    count: np.ndarray  # one number: the size of the set
    members: np.ndarray
    gram: np.ndarray  # the members' cross-products, as a lower triangle
    factor: np.ndarray  # the Cholesky factor of gram + l2·I

    @classmethod
    def at(cls, columns: np.ndarray, target: np.ndarray, weights: np.ndarray, capacity: int) -> "ActiveSet":
        norms = np.sqrt(np.einsum("ij,ij->i", columns, columns))
        start = weights.nonzero()[0]
        members, gram = np.zeros(capacity, np.intp), np.empty((capacity, capacity))
        residual = target.copy()
        if count := len(start):
            members[:count], chosen = start, columns[start]
            gram[:count, :count] = chosen @ chosen.T
            residual -= weights[start] @ chosen
        signs, ceilings, factor = np.sign(weights), norms * np.inf, np.empty_like(gram)
        return cls(
            columns, norms, weights, residual, signs, ceilings, np.array([count]), members, gram, factor
        )


@kernel(fastmath=FAST_MATH)
def descend(
    state: ActiveSet, l1s: np.ndarray, l2s: np.ndarray, target_norm: float, out: np.ndarray
) -> tuple[int, int]:
    """Solve each penalty into a row of `out`. Returns how many were solved, and why not the next."""
    columns, norms, weights, residual, signs, ceilings, _, members, gram, factor = state
    pulls, step, change = np.empty(len(members)), np.empty(len(members)), np.empty(len(residual))
    candidates, excesses = np.empty(len(weights), np.intp), np.empty(len(weights))
    count = state.count[0]
    for index in range(len(l1s)):
        l1, l2 = l1s[index], l2s[index]
        if l2 > 0 or index == 0:
            for slot in range(count):
                _factor_row(gram, factor, slot, l2)
        moved = 0.0
        for _ in range(1000 + 100 * len(members)):
            settled = True
            for slot in range(count):
                j = members[slot]
                pulls[slot] = _dot(columns, j, residual, len(residual)) - l2 * weights[j] - l1 * signs[j]
                settled &= abs(pulls[slot]) <= ACTIVE_TOLERANCE * target_norm * norms[j]
            if not settled:
                _solve(factor, count, pulls, step)
                distance, blocker = _advance(columns, members, count, signs, pulls, step, l2, weights, change)
                for i in range(len(residual)):
                    residual[i] -= change[i]
                moved += distance
                if blocker >= 0:
                    j = members[blocker]
                    weights[j], signs[j], ceilings[j] = 0.0, 0.0, np.inf
                    _remove(members, gram, factor, count, blocker)
                    count -= 1
                continue

            found = 0
            for j in range(len(weights)):
                ceilings[j] += norms[j] * moved
            moved = 0.0
            for j in range(len(weights)):
                if ceilings[j] > l1 and signs[j] == 0:
                    ceilings[j] = abs(_dot(columns, j, residual, len(residual)))
                    if ceilings[j] - l1 > ENTRY_TOLERANCE * target_norm * norms[j]:
                        candidates[found], excesses[found] = j, (ceilings[j] - l1) / norms[j]
                        found += 1
            if found == 0:
                break
            if count == len(members):
                return index, FULL
            for added in range(min(found, 1 + count // 8, len(members) - count)):
                best = 0
                for candidate in range(found):
                    best = candidate if excesses[candidate] > excesses[best] else best
                j, excesses[best] = candidates[best], 0.0
                members[count] = j
                for slot in range(count + 1):
                    gram[count, slot] = _row_dot(columns, members[slot], j, len(residual))
                if _factor_row(gram, factor, count, l2) and added > 0:
                    break  # it may only be the twin of a column that has just joined
                signs[j] = 1.0 if _dot(columns, j, residual, len(residual)) > 0 else -1.0
                count += 1
        else:
            return index, STALLED
        for slot in range(count):
            out[index, members[slot]] = weights[members[slot]]
    state.count[0] = count
    return len(l1s), SOLVED


@kernel(fastmath=FAST_MATH)
def _advance(
    columns: np.ndarray,
    members: np.ndarray,
    count: int,
    signs: np.ndarray,
    pulls: np.ndarray,
    step: np.ndarray,
    l2: float,
    weights: np.ndarray,
    change: np.ndarray,
) -> tuple[float, int]:
    """Move along `step` to the least loss or the first zero weight, and set the `change` in Zu.

    Returns the length of that change, and the slot of the zero weight or −1.
    """
    slope = curvature = squares = 0.0
    for i in range(len(change)):
        change[i] = 0.0
    for slot in range(count):
        j, amount = members[slot], step[slot]
        slope += pulls[slot] * amount
        curvature += l2 * amount * amount
        for i in range(len(change)):
            change[i] += amount * columns[j, i]
    for i in range(len(change)):
        squares += change[i] * change[i]
    length, blocker = slope / (curvature + squares), -1
    for slot in range(count):
        j = members[slot]
        if step[slot] * signs[j] < 0 and abs(weights[j]) <= length * abs(step[slot]):
            length, blocker = abs(weights[j] / step[slot]), slot
    for slot in range(count):
        weights[members[slot]] += length * step[slot]
    for i in range(len(change)):
        change[i] *= length
    return length * np.sqrt(squares), blocker


@kernel(fastmath=FAST_MATH)
def _factor_row(gram: np.ndarray, factor: np.ndarray, row: int, l2: float) -> bool:
    """Extend the factor by one row. True if that column is in the span of those before it."""
    for slot in range(row):
        factor[row, slot] = (gram[row, slot] - _row_dot(factor, row, slot, slot)) / factor[slot, slot]
    pivot, floor = gram[row, row] + l2 - _row_dot(factor, row, row, row), SMALLEST_PIVOT * gram[row, row]
    factor[row, row] = np.sqrt(max(pivot, floor))
    return pivot < 1e4 * floor


@kernel(fastmath=FAST_MATH)
def _remove(members: np.ndarray, gram: np.ndarray, factor: np.ndarray, count: int, slot: int) -> None:
    """Close the gap at `slot`, then make the factor triangular again by Givens rotations."""
    for row in range(slot, count - 1):
        members[row] = members[row + 1]
        for k in range(row + 1):
            gram[row, k] = gram[row + 1, k + (k >= slot)]
        for k in range(row + 2):
            factor[row, k] = factor[row + 1, k]
    for k in range(slot, count - 1):
        radius = np.sqrt(factor[k, k] ** 2 + factor[k, k + 1] ** 2)
        cosine, sine = factor[k, k] / radius, factor[k, k + 1] / radius
        for row in range(k, count - 1):
            left, right = factor[row, k], factor[row, k + 1]
            factor[row, k], factor[row, k + 1] = cosine * left + sine * right, cosine * right - sine * left


@kernel(fastmath=FAST_MATH)
def _solve(factor: np.ndarray, count: int, right_side: np.ndarray, solution: np.ndarray) -> None:
    for row in range(count):
        solution[row] = (right_side[row] - _dot(factor, row, solution, row)) / factor[row, row]
    for row in range(count - 1, -1, -1):
        solution[row] = value = solution[row] / factor[row, row]
        for k in range(row):
            solution[k] -= value * factor[row, k]


@kernel(fastmath=FAST_MATH, forceinline=True)
def _dot(matrix: np.ndarray, row: int, vector: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += matrix[row, i] * vector[i]
    return total


@kernel(fastmath=FAST_MATH, forceinline=True)
def _row_dot(matrix: np.ndarray, row: int, other: int, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += matrix[row, i] * matrix[other, i]
    return total
