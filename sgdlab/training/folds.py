"""Validation folds within the training rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Folds:
    """Each row's fold, from 0 to count − 1. Whoever needs a single validation set takes the last fold.

    With `in_time_order`, the folds are consecutive periods and each is predicted from the earlier
    ones alone, so fold 0 is never validated on.
    """

    ids: np.ndarray
    in_time_order: bool = False

    @classmethod
    def random(cls, rows: int, count: int = 10, seed: int | None = 0) -> "Folds":
        return cls(np.random.default_rng(seed).permutation(rows) % count)

    @property
    def count(self) -> int:
        return int(self.ids.max()) + 1

    @property
    def validated(self) -> range:
        return range(int(self.in_time_order), self.count)

    def training_mask(self, fold: int) -> np.ndarray:
        return self.ids < fold if self.in_time_order else self.ids != fold
