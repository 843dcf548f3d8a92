"""The standardised columns of a wide table, made a few at a time and never held all at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sgdlab.linear.exact.gram import BLAS_SIZE, add_lower_gram, mirror_lower
from sgdlab.linear.exact.problem import BLOCK_CELLS
from sgdlab.training.compiling import kernel
from sgdlab.training.threads import map_row_blocks


@dataclass(frozen=True)
class Columns:
    """Z = (X[rows] − origin − offset)·multipliers, where a constant column's multiplier is 0."""

    X: np.ndarray
    rows: np.ndarray
    origin: np.ndarray
    offset: np.ndarray
    multipliers: np.ndarray

    def blocks(self, span: slice = slice(None)) -> Iterator[tuple[slice, np.ndarray]]:
        """Consecutive parts of the `span` of columns, and Z for each. A block overwrites the last."""
        first, stop, _ = span.indices(len(self.multipliers))
        count = len(self.rows)
        step = min(max(BLOCK_CELLS // (2 * count), min(count, len(self.multipliers) // 8)), stop - first)
        buffer = np.empty(count * step)
        for start in range(first, stop, step):
            part = slice(start, min(start + step, stop))
            block = buffer[: count * (part.stop - start)].reshape(count, -1)
            _load(
                self.X, self.rows, start, self.origin[part], self.offset[part], self.multipliers[part], block
            )
            yield part, block

    def gram(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ZZᵀ and, from the same pass, Z·vector."""
        count = len(self.rows)

        def add_up(span: slice) -> tuple[np.ndarray, np.ndarray]:
            gram, product = np.zeros((count, count)), np.zeros(count)
            for part, block in self.blocks(span):
                if count < BLAS_SIZE:
                    add_lower_gram(block, block.shape[1], gram)
                else:
                    gram += block @ block.T
                product += block @ vector[part]
            return gram, product

        grams, products = zip(
            *map_row_blocks(add_up, len(self.multipliers), 2 * count if count < BLAS_SIZE else 0), strict=True
        )
        gram = sum(grams[1:], grams[0])
        mirror_lower(gram)
        return gram, np.sum(products, axis=0)

    def combine_rows(self, duals: np.ndarray, rotation: np.ndarray | None) -> np.ndarray:
        """duals·Z, or duals·(rotation·Z)."""
        combined = np.empty((len(duals), len(self.multipliers)))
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
def _load(
    X: np.ndarray,
    rows: np.ndarray,
    start: int,
    origin: np.ndarray,
    offset: np.ndarray,
    multipliers: np.ndarray,
    block: np.ndarray,
) -> None:
    for i in range(len(rows)):
        values = X[rows[i], start:]
        for j in range(len(origin)):
            block[i, j] = (values[j] - origin[j] - offset[j]) * multipliers[j]
