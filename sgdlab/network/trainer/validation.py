"""Which rows each network trains on, and which it is judged on."""

from typing import NamedTuple

import numpy as np

from sgdlab.errors import InputError
from sgdlab.network.trainer.recipe import Plan
from sgdlab.training.folds import Folds

MOST_ROWS = 20_000
MOST_WORK = 1e9  # weights × rows predicted after each epoch


class Split(NamedTuple):
    training: np.ndarray
    validation: np.ndarray


def splits(rows: int, folds: Folds | None, plan: Plan, weights: int) -> list[Split]:
    """Up to `plan.folds` splits, from the last fold backward. Without folds, all rows train."""
    if folds is None:
        return every_row(rows)
    if len(folds.ids) != rows:
        raise InputError(f"The folds describe {len(folds.ids):,} rows, but X has {rows:,}.")
    # In time order only the latest period shows how a network trained on nearly all rows will do.
    wanted = 1 if folds.in_time_order else plan.folds
    merged = max(1, round(folds.count * plan.fold_share))
    found = []
    for end in range(folds.count, 0, -merged)[:wanted]:
        held_out = (end - merged <= folds.ids) & (folds.ids < end)
        if held_out.any() and not held_out.all():
            found.append((np.flatnonzero(~held_out).astype(np.int32), np.flatnonzero(held_out)))
    if not found:
        raise InputError("The folds leave no rows to train on. Use at least two folds.")
    most = int(min(MOST_ROWS, MOST_WORK / weights / len(plan.priors)) / len(found))
    return [Split(training, evenly_spaced(validation, most)) for training, validation in found]


def every_row(rows: int) -> list[Split]:
    return [Split(np.arange(rows, dtype=np.int32), np.arange(0))]


def evenly_spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
