"""Means and cross-products of [X, y]: all that a least-squares fit needs to know about its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgdlab.linear.exact.gram import BLAS_SIZE, BLOCK_LENGTH, add_lower_gram, mirror_lower
from sgdlab.training.checks import check_squares, read_only
from sgdlab.training.compiling import kernel
from sgdlab.training.prefetching import prefetch_entry, prefetch_row
from sgdlab.training.threads import map_in_threads

ROWS_AHEAD = 16


class Moments(NamedTuple):
    """The last column is y. The mean is origin + offset, kept apart because one float would round it."""

    rows: int
    origin: np.ndarray
    offset: np.ndarray
    scatter: np.ndarray  # Σ (row − mean)(row − mean)ᵀ


class GroupMoments:
    """The moments of each group of rows, from which those of any union of groups follow."""

    def __init__(self, X: np.ndarray, y: np.ndarray, groups: Sequence[np.ndarray]) -> None:
        width = X.shape[1] + 1
        X, y = read_only(X), read_only(y)
        self.rows = np.array([len(rows) for rows in groups], dtype=np.float64)
        self.origins = np.empty((len(groups), width))
        self.offsets = np.empty((len(groups), width))
        self.scatters = np.empty((len(groups), width, width))

        def summarise(group: int) -> None:
            origin, rows = self.origins[group], groups[group]
            products = _products(X, y, rows, origin)
            check_squares(products.diagonal())
            sums = products[width, :width]
            self.offsets[group] = offset = sums / len(rows)
            np.subtract(products[:width, :width], sums[:, None] * offset, out=self.scatters[group])

        work = self.rows.sum() * width * (1 + width / 16) if width < BLAS_SIZE else 0
        map_in_threads(summarise, range(len(groups)), work)

    def __getitem__(self, group: int) -> Moments:
        return Moments(int(self.rows[group]), self.origins[group], self.offsets[group], self.scatters[group])

    def merged(self, chosen: np.ndarray) -> Moments:
        """Of the groups with these indices. It only adds, so a group left out leaves no rounding behind."""
        if len(chosen) == 1:
            return self[chosen[0]]
        offset, scatter = np.zeros(self.origins.shape[1]), np.zeros(self.scatters.shape[1:])
        rows = _merge(chosen, self.rows, self.origins, self.offsets, self.scatters, offset, scatter)
        return Moments(int(rows), self.origins[chosen[0]], offset, scatter)


@kernel()
def _merge(
    chosen: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    offsets: np.ndarray,
    scatters: np.ndarray,
    offset: np.ndarray,
    scatter: np.ndarray,
) -> float:
    """Each group adds its own scatter, and that of its mean about the mean so far."""
    total, gap = 0.0, np.empty(len(offset))
    for group in chosen:
        share = rows[group] / (total + rows[group])
        for j in range(len(gap)):
            gap[j] = (origins[group, j] - origins[chosen[0], j]) + (offsets[group, j] - offset[j])
            offset[j] += share * gap[j]
        for j in range(len(gap)):
            weighted = total * share * gap[j]
            for k in range(len(gap)):
                scatter[j, k] += scatters[group, j, k] + weighted * gap[k]
        total += rows[group]
    return total


def _products(X: np.ndarray, y: np.ndarray, rows: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """AᵀA for A = [X − origin, y − origin, 1], having set `origin` near the mean."""
    _estimate_mean(X, y, rows, origin)
    size = len(origin) + 1
    products = np.zeros((size, size))
    if len(origin) < BLAS_SIZE:
        _add_products(X, y, rows, origin, np.empty((size, BLOCK_LENGTH)), products)
        return products
    block = np.empty((size, min(len(rows), 8 * BLOCK_LENGTH)))
    for start in range(0, len(rows), block.shape[1]):
        filled = block[:, : _load_block(X, y, rows, start, origin, block)]
        with np.errstate(all="ignore"):  # the caller refuses what is not finite
            products += filled @ filled.T
    return products


@kernel()
def _estimate_mean(X: np.ndarray, y: np.ndarray, rows: np.ndarray, mean: np.ndarray) -> None:
    """From a sample, as differences from its first row, so that a constant column comes out exact."""
    count, first = min(len(rows), 256), rows[0]
    for j in range(len(mean)):
        mean[j] = 0.0
    for sample in range(count):
        row = rows[sample * len(rows) // count]
        for j in range(X.shape[1]):
            mean[j] += X[row, j] - X[first, j]
        mean[-1] += y[row] - y[first]
    for j in range(X.shape[1]):
        mean[j] = X[first, j] + mean[j] / count
    mean[-1] = y[first] + mean[-1] / count


@kernel()
def _load_block(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, start: int, origin: np.ndarray, block: np.ndarray
) -> int:
    """Fill `block` with the next rows of A, transposed, and return how many there were."""
    count, columns = min(block.shape[1], len(rows) - start), X.shape[1]
    scattered = rows[start + count - 1] - rows[start] >= count
    for i in range(count):
        if scattered and start + i + ROWS_AHEAD < len(rows):
            prefetch_row(X, rows[start + i + ROWS_AHEAD])
            prefetch_entry(y, rows[start + i + ROWS_AHEAD])
        row = rows[start + i]
        for j in range(columns):
            block[j, i] = X[row, j] - origin[j]
        block[columns, i] = y[row] - origin[columns]
        block[columns + 1, i] = 1.0
    return count


@kernel()
def _add_products(
    X: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    origin: np.ndarray,
    block: np.ndarray,
    products: np.ndarray,
) -> None:
    for start in range(0, len(rows), block.shape[1]):
        add_lower_gram(block, _load_block(X, y, rows, start, origin, block), products)
    mirror_lower(products)
