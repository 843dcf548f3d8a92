"""Choosing the form of a problem by its shape."""

import numpy as np

from sgdlab.limits import require_memory
from sgdlab.linear.exact.gram import BLAS_SIZE
from sgdlab.linear.exact.moments import GroupMoments
from sgdlab.linear.exact.problem import Problem, Rows, Task
from sgdlab.linear.exact.tall import TallProblem
from sgdlab.linear.exact.wide import WideProblem
from sgdlab.training.threads import row_blocks

SQUARE_MATRICES = 12  # at the worst moment, which is the SVD of a table with dependent columns


def pose(task: Task, rows: Rows = None) -> Problem:
    """The problem of fitting these rows, or all of them."""
    count, columns = task.count(rows), task.X.shape[1]
    require_room(task)
    if columns > count:
        return WideProblem(task, rows)
    indices = task.indices(rows)
    blocks = row_blocks(count, columns if columns < BLAS_SIZE else 0)
    moments = GroupMoments(task.X, task.y, [indices[block] for block in blocks])
    return TallProblem(task, rows, moments.merged(np.arange(len(blocks))))


def require_room(task: Task, extra_cells: float = 0) -> None:
    rows, columns = task.X.shape
    require_memory(
        8 * (SQUARE_MATRICES * min(rows, columns) ** 2 + extra_cells),
        f"An exact fit of {rows:,} rows and {columns:,} columns",
        "Choose fewer features, or use SGD.",
    )
