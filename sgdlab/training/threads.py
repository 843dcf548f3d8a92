"""Spreading kernel calls over the cores. How work is split never depends on how many there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in numbers read from memory. This many take a few times as long as waking a thread.
WORK_PER_THREAD = 500_000
MAX_THREADS = 8
CORES = os.cpu_count() or 1


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """`function` of each item, in order; on threads if the total `work` repays them.

    The caller takes items too, so it never waits for a helper that is busy elsewhere or slow to wake.
    """
    threads = min(len(items), CORES, MAX_THREADS, int(work // WORK_PER_THREAD))
    if threads < 2:
        return [function(item) for item in items]
    waiting, results = iter([*enumerate(items)]), {}

    def take_items() -> None:
        try:
            for position, item in waiting:
                results[position] = function(item)
        finally:
            list(waiting)  # after an error, no thread starts another

    helpers = [_helpers(os.getpid()).submit(take_items) for _ in range(threads - 1)]
    try:
        take_items()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[position] for position in range(len(items))]


def map_row_blocks(function: Callable[[slice], Result], rows: int, work_per_row: float) -> list[Result]:
    """`function` of each of the `row_blocks`, in order."""
    return map_in_threads(function, row_blocks(rows, work_per_row), rows * work_per_row)


def row_blocks(rows: int, work_per_row: float) -> list[slice]:
    """One, two, four or eight consecutive slices that cover the rows, each worth a thread."""
    work = rows * work_per_row
    count = MAX_THREADS
    while count > 1 and (count > rows or count * WORK_PER_THREAD > work):
        count //= 2
    edges = [rows * block // count for block in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Shared by all callers. A forked process has none of its parent's threads, so it gets its own."""
    return ThreadPoolExecutor(min(CORES, MAX_THREADS) - 1, "sgdlab-helper")
