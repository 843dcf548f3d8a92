"""From a frame to the numeric matrix, the same way for training rows and for new ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations, pairwise

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.limits import MAX_COLUMNS, require_memory
from sgdlab.tables.columns import find_columns
from sgdlab.tables.encoders import Encoder

BLOCK_CELLS = 250_000  # a block stays in the processor's cache while it is transposed
MOST_MULTIPLIED = 20


@dataclass(frozen=True)
class Preparation:
    """The encoders' features in order, then each product (xᵢ − meanᵢ)·(xⱼ − meanⱼ) of two of them."""

    encoders: list[Encoder]
    means: np.ndarray  # of the encoders' features over the training rows
    products: list[tuple[int, int]]

    @classmethod
    def learn(
        cls,
        encoders: list[Encoder],
        values: list[np.ndarray],
        y: np.ndarray,
        squares: bool,
        interactions: bool,
    ) -> "Preparation":
        width = sum(len(encoder.feature_names) for encoder in encoders)
        if width > MAX_COLUMNS:
            raise InputError(
                f"These columns make {width:,} features, and the limit is {MAX_COLUMNS:,}. "
                "Ignore some of them, above all categories with many levels."
            )
        plain = cls(encoders, np.zeros(width), [])
        # Evenly spaced rows are enough to centre and rank the features of a huge table.
        step = max(1, len(y) * width // 5_000_000)
        X = plain.matrix([column[::step] for column in values])
        plain = replace(plain, means=X.mean(axis=0))
        if not (squares or interactions):
            return plain
        return replace(plain, products=plain._choose_products(X, y[::step], squares, interactions))

    @cached_property
    def spans(self) -> list[slice]:
        """Where each encoder's features stand in the matrix."""
        ends = accumulate((len(encoder.feature_names) for encoder in self.encoders), initial=0)
        return [slice(start, end) for start, end in pairwise(ends)]

    @cached_property
    def feature_names(self) -> list[str]:
        names = [name for encoder in self.encoders for name in encoder.feature_names]
        return names + [f"{names[i]}²" if i == j else f"{names[i]} × {names[j]}" for i, j in self.products]

    @property
    def column_names(self) -> list[str]:
        return [encoder.name for encoder in self.encoders]

    def values(self, frame: pd.DataFrame, rows: np.ndarray | None = None) -> list[np.ndarray]:
        labels = find_columns(frame, self.column_names)
        columns = (frame[label] if rows is None else frame[label].take(rows) for label in labels)
        return [encoder.values(column) for encoder, column in zip(self.encoders, columns, strict=True)]

    def blocks(self, values: list[np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
        """The matrix a few rows at a time, so that memory does not grow with the rows."""
        width, height = len(self.feature_names), len(values[0])
        block_rows = max(256, BLOCK_CELLS // max(width, 1))
        for start in range(0, height, block_rows):
            rows = slice(start, min(start + block_rows, height))
            by_feature = np.empty((width, rows.stop - start))
            for encoder, span, column in zip(self.encoders, self.spans, values, strict=True):
                by_feature[span] = encoder.features(column[rows])
            yield rows, self.with_products(by_feature.T)

    def matrix(self, values: list[np.ndarray]) -> np.ndarray:
        shape = (len(values[0]), len(self.feature_names))
        require_memory(
            8 * shape[0] * shape[1],
            f"A matrix of {shape[0]:,} rows and {shape[1]:,} features",
            "Ignore some columns, turn off squares and interactions, or use fewer rows.",
        )
        X = np.empty(shape)
        for rows, block in self.blocks(values):
            X[rows] = block
        return X

    def with_products(self, X: np.ndarray) -> np.ndarray:
        """Bring X's product features, in place, into line with its other features."""
        for position, (i, j) in enumerate(self.products, start=len(self.means)):
            X[:, position] = (X[:, i] - self.means[i]) * (X[:, j] - self.means[j])
        return X

    def _choose_products(
        self, X: np.ndarray, y: np.ndarray, squares: bool, interactions: bool
    ) -> list[tuple[int, int]]:
        """Squares of numbers, and pairs from different columns among the features closest to the target."""
        owners = [encoder for encoder in self.encoders for _ in encoder.feature_names]
        products = []
        if squares:
            numbers = (s.start for s, e in zip(self.spans, self.encoders, strict=True) if e.role == "number")
            products += [(i, i) for i in numbers if len(pd.unique(X[:, i])) > 2]
        if interactions:
            strength = np.abs((y - y.mean()) @ X) / np.maximum(X.std(axis=0), np.finfo(float).tiny)
            strongest = sorted(np.argsort(-strength, kind="stable")[:MOST_MULTIPLIED].tolist())
            products += [(i, j) for i, j in combinations(strongest, 2) if owners[i] is not owners[j]]
        return products
