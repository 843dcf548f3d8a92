"""Validation error over a grid of layer sizes, from short runs on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from sgdlab.network.trainer.course import Course, stage
from sgdlab.network.trainer.recipe import Prior, plan, refuse_if_too_large, row_work
from sgdlab.network.trainer.rows import check_rows
from sgdlab.training.checks import check_number, numeric_arrays
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback

PRIOR = Prior(strength=1, sharpness=4, step_share=0.5)  # a stronger penalty would flatten the narrowest
SAMPLE_ROWS = 5000
SAMPLE_VALUES = 2_000_000
WORK = 3e10  # of the whole sweep, in weights × rows trained: about three seconds


@dataclass(frozen=True)
class SizeSweep:
    ms: tuple[int, ...]
    ks: tuple[int, ...]
    validation_rmse: np.ndarray  # (len(ms), len(ks)); NaN where a stop came first
    rows: int  # in the sample


def size_sweep(
    X: Any,
    y: Any,
    folds: Folds | None = None,
    ms: Sequence[int] = (4, 16, 64, 128),
    ks: Sequence[int] = (2, 8, 32, 64),
    callback: Callback | None = None,
) -> SizeSweep:
    """Train one network of each size, all for the same epochs and validated on the same rows."""
    for size in (*ms, *ks):
        check_number("A layer's size", size, whole=True)
    X, y = numeric_arrays(X, y)
    check_rows(len(X))
    count = min(len(X), SAMPLE_ROWS, SAMPLE_VALUES // X.shape[1])
    sample = np.sort(np.random.default_rng(0).choice(len(X), count, replace=False))
    X, y = X[sample], y[sample]
    folds = Folds.random(count) if folds is None else replace(folds, ids=folds.ids[sample])

    grid = [(X.shape[1], int(m), int(k)) for m, k in product(ms, ks)]
    work_done = np.cumsum([0, *map(row_work, grid)])
    epochs = int(np.clip(WORK / (count * max(work_done[-1], 1)), 3, 400))
    rmse = np.full(len(grid), np.nan)
    for cell, sizes in enumerate(grid):
        chosen = plan(count, sizes, {"epochs": epochs})
        chosen = replace(chosen, priors=(PRIOR,), folds=1, fold_share=0.3, refit=False)
        refuse_if_too_large(sizes, chosen, count)
        course = Course(X, y, sizes, chosen, np.random.default_rng(0))
        start, end = work_done[cell : cell + 2] / work_done[-1]
        result = course.run(X, y, folds, stage(callback, f"Trying {sizes[1]}×{sizes[2]}", start, end))
        if course.history.outcome == "stopped":
            break
        rmse[cell] = result.loss**0.5 * course.units.target_scale
    return SizeSweep(tuple(ms), tuple(ks), rmse.reshape(len(ms), len(ks)), count)
