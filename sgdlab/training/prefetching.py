"""Asking for rows before they are needed, without which a pass in random order mostly waits for memory."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sgdlab.training.compiling import FAST_MATH, inlined

CACHE_LINE = 64
# The processor streams the rest of a longer row by itself.
MAX_BYTES = 256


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
