"""Which rows are for training and which for the test, and the validation folds among the former."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.phrases import listing, quoted
from sgdlab.tables.columns import as_categories, as_days, as_numbers, fold, is_date, is_number, label_of
from sgdlab.tables.setup import Setup
from sgdlab.training.folds import Folds

FOLDS = 10
PERIODS = 20


@dataclass(frozen=True)
class Split:
    """Row positions in the frame, in file order."""

    train: np.ndarray
    test: np.ndarray
    folds: Folds  # of the training rows
    # For each row of the frame, the group or period whose errors move together. None if rows are independent.
    clusters: np.ndarray | None = None


def split_rows(frame: pd.DataFrame, rows: np.ndarray, setup: Setup) -> Split:
    """Divide `rows`, the positions of the rows that have a target."""
    if setup.split in ("group", "column") and setup.split_column is None:
        raise InputError(f"A split by {setup.split} needs a column. Choose one as the split column.")
    if setup.split == "random" and setup.split_column is not None:
        raise InputError('A split column only applies to a "time", "group" or "column" split. Choose one.')
    column = None if setup.split_column is None else frame[setup.split_column]
    if setup.split == "time":
        return _by_time(frame, column, rows, setup.test_size)
    if setup.split == "group":
        return _by_group(column, rows, setup)
    if setup.split == "column":
        is_test = _marked(column, rows, setup.test_value)
    else:
        is_test = np.random.default_rng(setup.seed).permutation(len(rows)) < round(
            setup.test_size * len(rows)
        )
    train = rows[~is_test]
    return Split(train, rows[is_test], Folds.random(len(train), FOLDS, setup.seed))


def _by_time(frame: pd.DataFrame, column: pd.Series | None, rows: np.ndarray, test_size: float) -> Split:
    """The latest rows are the test. Without a column, the file's order is the time."""
    if column is None:
        times = rows.astype(np.float64)
    else:
        times = (as_numbers(column) if is_number(column) and not is_date(column) else as_days(column))[rows]
        times = np.nan_to_num(times, nan=-np.inf)  # a row with no time cannot be called a later one
    # Rows of one moment share a rank, so no cut falls between them.
    ranks = np.searchsorted(np.sort(times), times)
    is_test = ranks >= min(round((1 - test_size) * len(rows)), ranks.max() if test_size else len(rows))
    if len(np.unique(ranks[~is_test])) < 2:
        raise InputError("A split by time needs at least three different times. Choose another column.")
    clusters = np.zeros(len(frame), np.int32)
    clusters[rows[~is_test]] = _periods(ranks[~is_test], PERIODS)
    clusters[rows[is_test]] = _periods(ranks[is_test], PERIODS)
    return Split(rows[~is_test], rows[is_test], Folds(_periods(ranks[~is_test], FOLDS), True), clusters)


def _periods(ranks: np.ndarray, count: int) -> np.ndarray:
    """Consecutive periods of about equal size, numbered without gaps."""
    start = ranks.min(initial=np.iinfo(ranks.dtype).max)
    return np.unique((ranks - start) * count // max(len(ranks), 1), return_inverse=True)[1]


def _by_group(column: pd.Series, rows: np.ndarray, setup: Setup) -> Split:
    """Whole groups go to the test, in random order, until it is as near its size as they allow."""
    clusters, _ = as_categories(column)
    present, groups = np.unique(clusters[rows], return_inverse=True)
    if len(present) < 3:
        raise InputError(f"A split by group needs at least three groups; {quoted(column.name)} has fewer.")
    groups = np.random.default_rng(setup.seed).permutation(len(present))[groups]
    shares = np.cumsum(np.bincount(groups))[:-2] / len(rows)
    test_groups = int(np.abs(shares - setup.test_size).argmin()) + 1 if setup.test_size else 0
    is_test = groups < test_groups
    return Split(rows[~is_test], rows[is_test], Folds((groups[~is_test] - test_groups) % FOLDS), clusters)


def _marked(column: pd.Series, rows: np.ndarray, test_value: str | None) -> np.ndarray:
    codes, labels = as_categories(column)
    codes, keys = codes[rows], [fold(label) for label in labels]
    wanted = fold(label_of(default_test_value(column) if test_value is None else test_value))
    if wanted not in keys or not 0 < (codes == keys.index(wanted)).sum() < len(rows):
        raise InputError(
            f"{quoted(column.name)} must mark some rows, but not all, with {quoted(wanted)}. "
            f"It holds {listing(labels)}."
        )
    return codes == keys.index(wanted)


def default_test_value(column: pd.Series) -> str:
    """The value "test" if there is one, or else the rarest."""
    codes, labels = as_categories(column)
    return next((label for label in labels if fold(label) == "test"), labels[np.bincount(codes).argmin()])
