"""Finding a frame's columns and reading one as numbers, days or categories."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api import types

from sgdlab.errors import InputError
from sgdlab.phrases import listing, quoted

MISSING = ""  # the label of an empty cell among categories


def fold(text: str) -> str:
    """What is left of a name or category once letter case, padding and Unicode variants are set aside."""
    return " ".join(normalize("NFKC", text).split()).casefold()


def find_columns(frame: pd.DataFrame, names: Iterable[str]) -> list[Any]:
    """The frame's own label for each name: the same spelling, or else the only one in another case."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Pass a DataFrame, such as read_table(path).frame, not a {type(frame).__name__}.")
    spelt: dict[str, list[Any]] = {}
    folded: dict[str, list[Any]] = {}
    for label in frame.columns:
        spelt.setdefault(str(label), []).append(label)
        folded.setdefault(fold(str(label)), []).append(label)
    names = list(names)
    # A column that is wanted under its own spelling cannot also stand in for another.
    taken = set(names)
    matches = [
        spelt.get(name) or [label for label in folded.get(fold(name), []) if str(label) not in taken]
        for name in names
    ]
    if absent := [name for name, found in zip(names, matches, strict=True) if not found]:
        close = get_close_matches(absent[0], spelt.keys() - taken, n=1)
        cure = f"Is {quoted(close[0])} meant?" if close else f"Its columns are {listing(spelt)}."
        raise InputError(f"The table has no column {listing(absent)}. {cure}")
    if repeated := [name for name, found in zip(names, matches, strict=True) if len(found) > 1]:
        raise InputError(f"The table has more than one column called {listing(repeated)}. Rename them.")
    return [found[0] for found in matches]


def is_number(column: Any) -> bool:
    """Takes a column or its dtype."""
    return types.is_numeric_dtype(column) and not types.is_complex_dtype(column)


def is_date(column: pd.Series) -> bool:
    return types.is_datetime64_any_dtype(column)


def as_numbers(column: pd.Series, missing_code: float | None = None) -> np.ndarray:
    """Float64 values, NaN where missing. Infinity counts as missing."""
    if not is_number(column):
        column = _converted(column, "numbers", lambda cells: pd.to_numeric(cells, errors="coerce"))
    values = column.to_numpy(np.float64, na_value=np.nan)
    unusable = np.isinf(values) if missing_code is None else np.isinf(values) | (values == missing_code)
    return np.where(unusable, np.nan, values) if unusable.any() else values


def as_days(column: pd.Series) -> np.ndarray:
    """Days since 1970 on the column's own clock, NaN where missing."""
    if not is_date(column):
        # Other spellings can be ambiguous, and deciding them is the reader's job.
        column = _converted(
            column,
            "dates such as 2024-12-31",
            lambda cells: pd.to_datetime(cells.astype("str"), errors="coerce", format="ISO8601", utc=True),
        )
    moments = column.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def as_categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each row and a label for each code. Spellings that differ in case or padding are one."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    labels: dict[str, tuple[int, str]] = {}
    merged = [labels.setdefault(fold(label), (len(labels), label))[0] for label in map(label_of, values)]
    return np.array(merged, np.int32)[codes], [label for _, label in labels.values()]


def label_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value):
        return MISSING
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def _converted(column: pd.Series, wanted: str, convert: Any) -> pd.Series:
    cells = column.astype(object)
    converted = convert(cells)
    for cell in cells[converted.isna() & cells.notna()]:
        if label_of(cell) != MISSING:
            raise InputError(f"{quoted(column.name)} should hold {wanted}, but holds {quoted(cell)}.")
    return converted
