"""How kernels read rows of X fast.

They take four at a time, so that each weight and running sum is loaded a quarter as often. And they ask
for rows before they need them, without which a shuffled epoch mostly waits for memory.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sgdlab.training.compiling import FAST_MATH, kernel

CACHE_LINE = 64
# The processor streams the rest of a longer row by itself.
MAX_BYTES = 256

# For what only other kernels call. Leaving out the wrappers for Python shortens compilation.
inlined = partial(kernel, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@inlined(fastmath=FAST_MATH)
def four_from(first: int, stop: int) -> tuple:
    """Four consecutive row numbers. The last row stands in for any beyond it."""
    last, row = stop - 1, np.uint32
    return row(first), row(min(first + 1, last)), row(min(first + 2, last)), row(min(first + 3, last))


@inlined(fastmath=FAST_MATH)
def four_products(X: np.ndarray, centre: np.ndarray, vector: np.ndarray, rows: tuple) -> tuple:
    """(X[rows] − centre) @ vector"""
    a, b, c, d = rows
    first = second = third = fourth = 0.0
    for j in range(X.shape[1]):
        first += centred(X[a, j], centre[j]) * vector[j]
        second += centred(X[b, j], centre[j]) * vector[j]
        third += centred(X[c, j], centre[j]) * vector[j]
        fourth += centred(X[d, j], centre[j]) * vector[j]
    return first, second, third, fourth


@inlined(fastmath=FAST_MATH)
def add_four_rows(X: np.ndarray, centre: np.ndarray, total: np.ndarray, rows: tuple, factors: tuple) -> None:
    """total += factors @ (X[rows] − centre)"""
    a, b, c, d = rows
    for j in range(X.shape[1]):
        total[j] += (
            centred(X[a, j], centre[j]) * factors[0]
            + centred(X[b, j], centre[j]) * factors[1]
            + centred(X[c, j], centre[j]) * factors[2]
            + centred(X[d, j], centre[j]) * factors[3]
        )


@inlined(fastmath=False)
def centred(value: float, centre: float) -> float:
    """Compiled strictly: reordering this subtraction would cancel the digits of a column far from zero."""
    return value - centre


@intrinsic
def _prefetch(_typing_context: Any, address: Any) -> Any:
    """LLVM's portable hint, for a read of data that should stay in every cache. It never faults."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(address), generate


@inlined(fastmath=FAST_MATH)
def prefetch_entry(vector: np.ndarray, index: int) -> None:
    _prefetch(np.int64(vector.ctypes.data) + index * vector.itemsize)  # type: ignore[call-arg]


@inlined(fastmath=FAST_MATH)
def prefetch_row(matrix: np.ndarray, index: int) -> None:
    length = matrix.shape[1] * matrix.itemsize
    start = np.int64(matrix.ctypes.data) + index * length
    for address in range(start & -CACHE_LINE, start + min(length, MAX_BYTES), CACHE_LINE):
        _prefetch(address)  # type: ignore[call-arg]
