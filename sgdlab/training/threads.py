"""Spreading kernel calls over the cores. How work is split never depends on how many there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in numbers read from memory. This many take a few times as long as starting a thread.
WORK_PER_THREAD = 500_000
MAX_THREADS = 8
CORES = os.cpu_count() or 1


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """`function` of each item, in order; on threads if the total `work` repays them."""
    threads = min(len(items), CORES, MAX_THREADS, int(work // WORK_PER_THREAD))
    if threads < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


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
