"""Guessing what each column is for, from the training rows alone."""

import re
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.tables.columns import MISSING, as_categories, as_numbers, is_date, is_number
from sgdlab.tables.encoders import MAX_LEVELS

ROW_NUMBER_NAME = re.compile(r"^(row ?(names?|id|no|number)?|index|idx|unnamed \d+)$")
ID_NAME = re.compile(
    r"\b(id|pid|uid|uuid|guid|key)$|^id\b|"
    r"\b(account|case|customer|invoice|line|order|phone|record|sample|serial|ticket) (number|no|nr)$"
)
CODE_NAME = re.compile(r"\b(zip|zipcode|postcode|postal|code|fips)$")
TIME_NAME = re.compile(r"\b(year|yr|day|date|time|timestamp|epoch|second|seconds)\b")
# From the surest sign of a target to the weakest.
TARGET_NAMES = [
    re.compile(r"^(y|target|label|outcome|response)$"),
    re.compile(r"\b(target|price|saleprice|sales|revenue|salary|charges|profit|cost)\b"),
    re.compile(r"\b(value|cnt|quality|strength|mpg|yield|score|rating|mass|demand)\b"),
]


class Guess(NamedTuple):
    role: str
    reason: str = ""


ROW_NUMBER = Guess("ignored", "a row number")
IDENTIFIER = Guess("ignored", "an ID or name: few rows share a value")
CONSTANT = Guess("ignored", "the same in every training row")


def guess_roles(frame: pd.DataFrame, rows: np.ndarray, skip: Collection[str | None]) -> dict[str, Guess]:
    guesses = {name: guess_role(frame[name].take(rows), len(frame)) for name in frame if name not in skip}
    if all(guess.role == "ignored" for guess in guesses.values()):
        # With nothing else to go on, 1, 2, 3, … is the x of an x–y table.
        guesses |= {name: Guess("number") for name, guess in guesses.items() if guess == ROW_NUMBER}
    return guesses


def guess_role(column: pd.Series, table_rows: int) -> Guess:
    if column.isna().all():
        return Guess("ignored", "empty")
    if is_date(column):
        return CONSTANT if column.min() == column.max() else Guess("date")
    return _guess_for_numbers(column, table_rows) if is_number(column) else _guess_for_text(column)


def propose_target(frame: pd.DataFrame) -> str:
    """The number column whose name sounds most like an outcome, or else the last one that varies freely."""
    sample = frame.iloc[:: max(1, len(frame) // 5000)]
    filled = frame.count()
    numeric = [name for name, dtype in frame.dtypes.items() if is_number(dtype) and filled[name]]
    if not numeric:
        raise InputError("The table has no column of numbers, so there is nothing to predict.")
    words = {name: _words(name) for name in reversed(numeric)}
    # In a spectrum, or any long run of numbered columns, one that stands out is the outcome.
    unnumbered = [name for name in numeric if not re.search(r"\d", name)]
    standing_out = unnumbered if len(numeric) > 10 * len(unnumbered) else []
    patterns = TARGET_NAMES[1:] if "z" in words.values() else TARGET_NAMES  # "y" beside "z" is a coordinate
    named = (name for pattern in patterns for name in words if pattern.search(words[name]))
    varied = (name for name in words if sample[name].nunique() > 5)
    ranked = chain(standing_out, named, varied, words)
    return next(
        (name for name in ranked if guess_role(sample[name], len(frame)).role == "number"), numeric[-1]
    )


def _guess_for_numbers(column: pd.Series, table_rows: int) -> Guess:
    values, words = as_numbers(column), _words(column.name)
    present = values[~np.isnan(values)]
    if not len(present):
        return Guess("ignored", "empty")
    low, high = present.min(), present.max()
    if high - low <= 8 * np.spacing(abs(high)):
        return CONSTANT if len(present) == len(values) else Guess("category", "either one value or missing")
    if not _all_whole(present):
        return Guess("number")
    if ROW_NUMBER_NAME.search(words) and _mostly_distinct(present[:1000]):
        return ROW_NUMBER
    if ID_NAME.search(words) or CODE_NAME.search(words):
        guess = _guess_for_text(column)
        return Guess("category", "a code, not a quantity") if guess.role == "category" else guess
    counts_rows = 5 <= len(present) <= high - low + 1 <= table_rows and not TIME_NAME.search(words)
    starts_like_rows = low >= 0 and high <= table_rows
    is_unix_time = 1e9 < low < 2e9
    if counts_rows and (starts_like_rows or (len(present) >= 200 and not is_unix_time)):
        return ROW_NUMBER if len(pd.unique(present)) == len(present) else Guess("number")
    return Guess("number")


def _guess_for_text(column: pd.Series) -> Guess:
    if not isinstance(column.dtype, pd.CategoricalDtype) and len(column) > 20_000:
        sample = column.iloc[:: len(column) // 10_000].dropna()
        if len(sample) > 5000 and sample.nunique() > 0.9 * len(sample):
            return IDENTIFIER  # spares the labelling of a million names
    codes, labels = as_categories(column)
    if len(labels) == 1:
        return CONSTANT
    counts = np.bincount(codes)[[label != MISSING for label in labels]]
    levels, filled = len(counts), counts.sum()
    mean_words = np.mean([len(label.split()) for label in labels[:1000] if label != MISSING])
    if levels >= 5 and mean_words >= 4 and np.mean(counts <= 2) >= 1 / 3:
        return Guess("ignored", "free text")
    if levels == filled or (levels > 20 and levels > 0.4 * filled):
        return IDENTIFIER
    if np.sort(counts)[-MAX_LEVELS:].sum() < 0.25 * filled:
        return Guess("ignored", f"{levels:,} different values, none of them common")
    return Guess("category")


def _all_whole(values: np.ndarray) -> bool:
    return all((part == np.round(part)).all() for part in (values[:100], values))


def _mostly_distinct(values: np.ndarray) -> bool:
    return len(pd.unique(values)) > 0.9 * len(values)


def _words(name: object) -> str:
    """SalePrice, sale_price and "Sale price ($)" all become "sale price"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).casefold()
