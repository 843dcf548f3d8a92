"""Handing a job from one running kernel to another, far sooner than a sleeping thread could wake.

They share a board: its first entry is the state, and the rest describe the job. Both wait by spinning,
and both give up after `patience` turns, so that a partner who has lost its core costs little.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from sgdlab.training.compiling import kernel

IDLE, OFFERED, TAKEN, CLOSED = range(4)


def _atomic_swap(_: Any, board: Any, old: Any, new: Any) -> Any:
    """Atomically set the state to `new` if it is `old`, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        state = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.extract_value(builder.cmpxchg(state, values[1], values[2], "seq_cst"), 0)

    return types.int64(board, types.int64, types.int64), generate


_swap: Any = intrinsic(_atomic_swap)


@kernel(_nrt=False)
def offer(board: np.ndarray, job: tuple[int, int, int]) -> None:
    if board[0] != CLOSED:
        board[1], board[2], board[3] = job
        _swap(board, IDLE, OFFERED)


@kernel(_nrt=False)
def collect(board: np.ndarray, patience: int) -> bool:
    """Whether the helper has done the job. One that is late gets no more."""
    if _swap(board, OFFERED, IDLE) in (OFFERED, CLOSED):
        return False
    for _ in range(patience):
        if _swap(board, IDLE, IDLE) == IDLE:
            return True
    return _swap(board, TAKEN, CLOSED) == IDLE


@kernel(_nrt=False)
def next_job(board: np.ndarray, patience: int) -> bool:
    """For the helper: report any last job as done, and take another if one comes."""
    _swap(board, TAKEN, IDLE)
    for _ in range(patience):
        state = _swap(board, OFFERED, TAKEN)
        if state != IDLE:
            return state == OFFERED
    return False
