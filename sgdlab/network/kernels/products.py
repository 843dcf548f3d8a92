"""Matrix products for small matrices, computed a register-sized tile at a time.

At a network's sizes BLAS spends much of its time packing operands and waking threads, and its
rounding depends on a row's position. Here each entry is one running sum, wherever it stands.
Numba cannot keep a tile in registers by itself, so the tile is written in LLVM's portable vectors.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from sgdlab.training.compiling import kernel


def _tile(height: int, width_in_bytes: int) -> Any:
    """A function that fills a tile of `out`, from row `top` and column `left`, with A·B + bias."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = zip(signature.args[:4], arguments[:4], strict=True)
        A, B, bias, out = (context.make_array(kind)(context, builder, value) for kind, value in arrays)
        top, left = arguments[4:]
        real = context.get_data_type(signature.args[3].dtype)
        size = context.get_abi_sizeof(real)
        lanes = max(1, width_in_bytes // size)
        vector = ir.VectorType(real, lanes)
        first_lane = ir.VectorType(ir.IntType(32), lanes)(None)

        def address(array: Any, row: Any, column: Any, pointee: Any) -> Any:
            down, across = cgutils.unpack_tuple(builder, array.strides)
            offset = builder.add(builder.mul(row, down), builder.mul(column, across))
            return builder.bitcast(
                builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset]), pointee.as_pointer()
            )

        # A tile that overhangs the bottom computes the last row again.
        last = builder.sub(builder.extract_value(out.shape, 0), top.type(1))
        rows = [builder.add(top, top.type(n)) for n in range(height)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        start = cgutils.alloca_once_value(builder, vector(None))
        with builder.if_then(cgutils.is_not_null(builder, bias.nitems)):
            builder.store(
                builder.load(address(bias, top.type(0), left, vector), align=size, typ=vector), start
            )
        sums = [cgutils.alloca_once_value(builder, builder.load(start)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(B.shape, 0)) as loop:
            right = builder.load(address(B, loop.index, left, vector), align=size, typ=vector)
            for row, total in zip(rows, sums, strict=True):
                entry = builder.load(address(A, row, loop.index, real), typ=real)
                spread = builder.insert_element(vector(None), entry, top.type(0))
                term = builder.fmul(
                    builder.shuffle_vector(spread, spread, first_lane), right, flags=["contract"]
                )
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), address(out, row, left, vector), align=size)

    @intrinsic
    def fill_tile(_: Any, A: Any, B: Any, bias: Any, out: Any, top: Any, left: Any) -> Any:
        return types.void(A, B, bias, out, types.intp, types.intp), generate

    return fill_tile


# Named by their width in bytes. The two widest need more registers than a processor has without AVX-512.
HAS_ROOM = "+avx512f" in codegen.get_host_cpu_features()
HEIGHT_64 = 8 if HAS_ROOM else 6
_tile_256, _tile_128, _tile_64, _tile_32 = _tile(6, 256), _tile(8, 128), _tile(HEIGHT_64, 64), _tile(8, 32)
_single_row, _single_column = _tile(1, 128), _tile(8, 1)


# Without `_nrt`, a kernel cannot allocate, and does not count references to every slice that it takes.
@kernel(_nrt=False)
def multiply(A: np.ndarray, B: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """out ← A·B + bias, where `bias` is one row or none. A may be transposed; the others may not."""
    rows, columns = out.shape
    row_bytes = columns * out.itemsize
    if rows == 1 and row_bytes >= 128:
        height, size = 1, 128
    elif HAS_ROOM and row_bytes >= 256:
        height, size = 6, 256
    elif HAS_ROOM and row_bytes >= 128:
        height, size = 8, 128
    elif row_bytes >= 64:
        height, size = HEIGHT_64, 64
    else:
        height, size = 8, 32 if row_bytes >= 32 else out.itemsize
    width = size // out.itemsize
    for start in range(0, columns, width):
        # A tile that would overhang the right edge moves left and overlaps its neighbour.
        left = start if start + width <= columns else columns - width
        for top in range(0, rows, height):
            if height == 1:
                _single_row(A, B, bias, out, top, left)
            elif HAS_ROOM and size == 256:
                _tile_256(A, B, bias, out, top, left)
            elif HAS_ROOM and size == 128:
                _tile_128(A, B, bias, out, top, left)
            elif size == 64:
                _tile_64(A, B, bias, out, top, left)
            elif size == 32:
                _tile_32(A, B, bias, out, top, left)
            else:
                _single_column(A, B, bias, out, top, left)
