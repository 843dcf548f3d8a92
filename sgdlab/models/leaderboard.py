"""Models side by side. They are ranked on validation rows, so that the test scores stay honest."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sgdlab.models.evidence import Fit
from sgdlab.models.scores import Gap, gap, score
from sgdlab.phrases import percent
from sgdlab.tables.dataset import Dataset

BASELINE = "Always predict the mean"


def leaderboard(dataset: Dataset, fits: Mapping[str, Fit]) -> pd.DataFrame:
    """One row per model and one for the baseline, by name, best first."""
    split = dataset.split
    judged = split.train[dataset.judged]
    held_out = {name: fit.held_out_in_units for name, fit in fits.items()} | {
        BASELINE: _held_out_means(dataset)
    }
    tested = {name: fit.test_predictions for name, fit in fits.items()}
    tested[BASELINE] = np.full(len(split.test), dataset.actual[split.train].mean())

    shared = np.logical_and.reduce([~np.isnan(predictions) for predictions in held_out.values()])
    clusters = None if split.clusters is None else split.clusters[judged[shared]]
    actual = dataset.actual[judged[shared]]
    errors = {name: np.sqrt(np.mean((actual - held_out[name][shared]) ** 2)) for name in held_out}
    ranked = sorted(errors, key=errors.__getitem__)
    best = held_out[ranked[0]][shared]

    rows = []
    for name in ranked:
        test = score(dataset.actual[split.test], tested[name])
        behind = gap(actual, held_out[name][shared], best, clusters)
        rows.append(
            {
                "Validation RMSE": errors[name],
                "Gap to the best": "best" if name == ranked[0] else _gap_in_words(behind),
                "Test RMSE": test and test.rmse,
                "Test MAE": test and test.mae,
                "Test R²": test and test.r_squared and round(test.r_squared, 4),
                "Seconds to fit": round(fits[name].seconds, 3) if name in fits else None,
            }
        )
    table = pd.DataFrame(rows, index=pd.Index(ranked, name="Model"))
    return table.astype({column: float for column in table if column != "Gap to the best"})


def recommended(board: pd.DataFrame) -> str:
    return next(name for name in board.index if name != BASELINE)


def _held_out_means(dataset: Dataset) -> np.ndarray:
    folds, actual = dataset.split.folds, dataset.actual[dataset.split.train]
    means = np.full(folds.count, np.nan)
    for fold in folds.validated:
        means[fold] = actual.mean(where=folds.training_mask(fold))
    return means[folds.ids[dataset.judged]]


def _gap_in_words(behind: Gap) -> str:
    size = "+" + percent(behind.share) if behind.share >= 1e-4 else "under 0.01%"
    return f"{size}, {'more than noise' if behind.is_clear else 'within noise'}"
