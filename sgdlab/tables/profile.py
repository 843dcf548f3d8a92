"""What the columns look like, and how closely each follows the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgdlab.tables.columns import as_categories, as_days, as_numbers, is_date, is_number
from sgdlab.tables.dataset import Dataset
from sgdlab.tables.encoders import Encoder

SAMPLE_ROWS = 5_000
BARS = 16


def sample_positions(count: int, most: int = SAMPLE_ROWS) -> np.ndarray:
    """All positions, or the same random few each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def small_histogram(column: pd.Series) -> list[int]:
    """Bar heights: equal bins of a number or date, or the commonest categories."""
    column = column.take(sample_positions(len(column))).dropna()
    if not (is_number(column) or is_date(column)):
        return sorted(np.bincount(as_categories(column)[0]).tolist(), reverse=True)[:BARS]
    values = as_days(column) if is_date(column) else as_numbers(column)
    values = values[np.abs(values) < 1e300]
    if not len(values) or values.min() == values.max():
        return [len(values)]
    if np.ptp(values) < 2 * BARS and (values % 1 == 0).all():
        return np.bincount((values - values.min()).astype(int)).tolist()
    bins = np.minimum((values - values.min()) / np.ptp(values) * BARS, BARS - 1)
    return np.bincount(bins.astype(int)).tolist()


@dataclass(frozen=True)
class Relation:
    """One column against the target, on a sample of the training rows."""

    encoder: Encoder
    values: np.ndarray
    actual: np.ndarray
    strength: float  # the share of the target's variance that the column explains alone


def relations(dataset: Dataset) -> list[Relation]:
    """Every feature column, strongest first."""
    rows = dataset.split.train[sample_positions(len(dataset.y))]
    actual, preparation = dataset.actual[rows], dataset.preparation
    found = [
        Relation(encoder, values, actual, _explained(_bins(encoder, values), actual))
        for encoder, values in zip(preparation.encoders, preparation.values(dataset.frame, rows), strict=True)
    ]
    return sorted(found, key=lambda relation: -relation.strength)


def _bins(encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """Bins of about equal size, so that curved relations count too. Missing values form the last."""
    if encoder.role == "category":
        return values
    count = int(np.clip(len(values) // 10, 2, 30))
    return np.searchsorted(np.sort(values), values) * count // len(values)


def _explained(bins: np.ndarray, actual: np.ndarray) -> float:
    """The adjusted R² of predicting each bin's mean."""
    counts, centred = np.bincount(bins), actual - actual.mean()
    total, spare_rows = centred @ centred, len(actual) - np.count_nonzero(counts)
    if total == 0 or spare_rows == 0:
        return 0.0
    between = (np.bincount(bins, centred) ** 2 / np.maximum(counts, 1)).sum()
    return float(np.clip(1 - (1 - between / total) * (len(actual) - 1) / spare_rows, 0, 1))
