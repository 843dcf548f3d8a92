"""Validation error over a grid of layer sizes, from short runs on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from sgdlab.network.estimator import SigmoidNetwork
from sgdlab.training.checks import numeric_arrays
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback, Progress


@dataclass(frozen=True)
class SizeSweep:
    ms: tuple[int, ...]
    ks: tuple[int, ...]
    validation_rmse: np.ndarray  # (len(ms), len(ks)); NaN where a stop came first
    rows: int  # in the sample


def size_sweep(X, y, folds=None, ms=(4, 16, 64, 128), ks=(2, 8, 32, 64), callback=None) -> SizeSweep:
    X, y = numeric_arrays(X, y)
    sample = np.sort(np.random.default_rng(0).permutation(len(X))[:4000])
    folds = Folds.random(len(sample)) if folds is None else replace(folds, ids=folds.ids[sample])
    X, y = X[sample], y[sample]
    rmse = np.full((len(ms), len(ks)), np.nan)
    for done, (i, j) in enumerate(product(range(len(ms)), range(len(ks)))):
        report = callback and (lambda p: callback(Progress((done + p.fraction) / rmse.size, "Trying sizes")))
        network = SigmoidNetwork(ms[i], ks[j], epochs=40, reg_weight=1e-4).fit(X, y, folds, report)
        if network.history_.outcome == "stopped":
            break
        rmse[i, j] = np.sqrt(np.nanmean((network.held_out_predictions_ - y) ** 2))
    return SizeSweep(tuple(ms), tuple(ks), rmse, len(sample))
