"""The standardised columns of a wide table, made a few at a time and never held all at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgdlab.linear.exact.gram import BLAS_SIZE, BLOCK_LENGTH, add_lower_gram, mirror_lower
from sgdlab.linear.exact.problem import BLOCK_CELLS
from sgdlab.training.compiling import kernel
from sgdlab.training.threads import map_row_blocks

FEW_DUALS = 2  # up to this many, one loop over X is quicker than copying blocks out for BLAS


class Columns(NamedTuple):
    """Z = (X[rows] − origin − offset)·multipliers, where a constant column's multiplier is 0."""

    X: np.ndarray
    rows: np.ndarray
    origin: np.ndarray
    offset: np.ndarray
    multipliers: np.ndarray

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Consecutive slices of the columns, and Z for each. A block overwrites the last."""
        count, width = len(self.rows), len(self.multipliers)
        buffer = np.empty((count, min(max(BLOCK_CELLS // count, min(count, width // 8)), width)))
        for start in range(0, width, buffer.shape[1]):
            length = _load(self, start, width, buffer)
            yield slice(start, start + length), buffer[:, :length]

    def gram(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ZZᵀ and, from the same pass, Z·vector."""
        count = len(self.rows)
        if count >= BLAS_SIZE:
            gram, product = np.zeros((count, count)), np.zeros(count)
            for part, block in self.blocks():
                gram += block @ block.T
                product += block @ vector[part]
            return gram, product

        def products(span: slice) -> np.ndarray:
            block, total = np.empty((count + 1, BLOCK_LENGTH)), np.zeros((count + 1, count + 1))
            _add_products(self, vector, span.start, span.stop, block, total)
            return total

        total = np.sum(map_row_blocks(products, len(vector), count), axis=0)
        return total[:-1, :-1], total[-1, :-1]

    def combine_rows(self, duals: np.ndarray, rotation: np.ndarray | None) -> np.ndarray:
        """duals·Z, or duals·(rotation·Z)."""
        combined = np.zeros((len(duals), len(self.multipliers)))
        if rotation is None and len(duals) <= FEW_DUALS:
            _add_rows(self, duals, combined)
            return combined
        for part, block in self.blocks():
            np.matmul(duals, block if rotation is None else rotation @ block, out=combined[:, part])
        return combined

    def transposed(self) -> np.ndarray:
        """Zᵀ in full, without the constant columns."""
        kept = self.multipliers > 0
        columns, filled = np.empty((np.count_nonzero(kept), len(self.rows))), 0
        for part, block in self.blocks():
            block = block.T if kept[part].all() else block.T[kept[part]]
            columns[filled : filled + len(block)] = block
            filled += len(block)
        return columns


@kernel()
def _load(columns: Columns, start: int, stop: int, block: np.ndarray) -> int:
    """Fill `block` with the next columns of Z, and return how many there were."""
    X, rows, origin, offset, multipliers = columns
    length = min(block.shape[1], stop - start)
    for i in range(len(rows)):
        row = rows[i]
        for k in range(length):
            j = np.uintp(start + k)  # an index that cannot be negative lets the loop vectorise
            block[i, k] = (X[row, j] - origin[j] - offset[j]) * multipliers[j]
    return length


@kernel()
def _add_products(
    columns: Columns, vector: np.ndarray, first: int, stop: int, block: np.ndarray, total: np.ndarray
) -> None:
    """Of the rows of Z with `vector` as one more, over a span of columns."""
    for start in range(first, stop, block.shape[1]):
        length = _load(columns, start, stop, block)
        for k in range(length):
            block[-1, k] = vector[start + k]
        add_lower_gram(block, length, total)
    mirror_lower(total)


@kernel(fastmath={"contract"})
def _add_rows(columns: Columns, duals: np.ndarray, combined: np.ndarray) -> None:
    X, rows, origin, offset, multipliers = columns
    for start in range(0, X.shape[1], 512):  # so that all but X stays in the nearest cache
        for i in range(len(rows)):
            for index in range(len(duals)):
                row, dual = rows[i], duals[index, i]
                for k in range(min(512, X.shape[1] - start)):
                    j = np.uintp(start + k)
                    combined[index, j] += dual * ((X[row, j] - origin[j] - offset[j]) * multipliers[j])
