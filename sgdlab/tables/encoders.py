"""How one column becomes numeric features: an encoder per role, learned from the training rows.

Each encoder works in two steps. `values` reads a column into one number per row, and `features`
turns any block of those numbers into an array of shape (features, rows). `is_guessed` marks the gaps
of a kind that the training rows had too few of for a model to have learned about them.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.phrases import listing, quoted
from sgdlab.tables.columns import MISSING, as_categories, as_days, as_numbers, fold, label_of

MAX_LEVELS = 100
DAYS_IN_YEAR = 365.2425
CYCLES = {"year": DAYS_IN_YEAR, "week": 7.0, "day": 1.0}
HARMONICS = (1, 2)


def _fewest_rows(rows: int) -> int:
    """How many training rows it takes to earn a feature."""
    return min(5, max(2, rows // 100))


@dataclass(frozen=True)
class NumberEncoder:
    name: str
    fill: float  # the median
    low: float
    high: float
    indicator: bool  # adds a feature that is 1 where the value is missing
    missing_code: float | None
    role: Literal["number"] = "number"

    @classmethod
    def learn(cls, column: pd.Series, y: np.ndarray, missing_code: float | None) -> "NumberEncoder":
        values = as_numbers(column, missing_code)
        missing = np.isnan(values)
        present = _require_values(column, values[~missing])
        if np.abs(present).max() > 1e150:
            raise InputError(f"{quoted(column.name)} holds numbers too large to fit. Change its unit.")
        indicator = missing.sum() >= _fewest_rows(len(y)) and _missingness_matters(missing, y)
        low, high = float(present.min()), float(present.max())
        code = None if missing_code is None else float(missing_code)
        return cls(str(column.name), _median(present), low, high, bool(indicator), code)

    @property
    def feature_names(self) -> list[str]:
        return [self.name, f"{self.name} is missing"][: 1 + self.indicator]

    def values(self, column: pd.Series) -> np.ndarray:
        return as_numbers(column, self.missing_code)

    def is_guessed(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values) & (not self.indicator)

    def features(self, values: np.ndarray) -> np.ndarray:
        missing = np.isnan(values)
        filled = np.where(missing, self.fill, values)
        return np.stack([filled, missing]) if self.indicator else filled[None]


@dataclass(frozen=True)
class DateEncoder:
    """A trend in years, and sine and cosine waves for each cycle that the training dates cover."""

    name: str
    fill: float  # like `low` and `high`, in days since 1970
    low: float
    high: float
    cycles: list[Literal["year", "week", "day"]]
    role: Literal["date"] = "date"

    @classmethod
    def learn(cls, column: pd.Series) -> "DateEncoder":
        days = as_days(column)
        present = _require_values(column, days[~np.isnan(days)])
        distinct = np.unique(present)
        cycles: list = [cycle for cycle, period in CYCLES.items() if _covers(distinct, period)]
        return cls(str(column.name), _median(present), float(distinct[0]), float(distinct[-1]), cycles)

    @property
    def feature_names(self) -> list[str]:
        waves = [f"{cycle} {wave} {h}" for cycle in self.cycles for h in HARMONICS for wave in ("sin", "cos")]
        trend = f"years since {np.datetime64(int(self.low // 1), 'D')}"
        return [f"{self.name} ({part})" for part in [trend, *waves]]

    def values(self, column: pd.Series) -> np.ndarray:
        return as_days(column)

    def is_guessed(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values)

    def features(self, values: np.ndarray) -> np.ndarray:
        days = np.where(np.isnan(values), self.fill, values)
        angles = [2 * np.pi * h * (days / CYCLES[cycle] % 1) for cycle in self.cycles for h in HARMONICS]
        waves = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
        return np.stack([(days - self.low) / DAYS_IN_YEAR, *waves])


@dataclass(frozen=True)
class CategoryEncoder:
    """One 0/1 feature per level but the first, which is the baseline.

    Rare and unseen values share an "(other)" feature if the training rows had enough of them.
    If not, they count as the average row: each feature takes its level's share.
    """

    name: str
    levels: list[str]
    shares: list[float]
    pooled: bool
    role: Literal["category"] = "category"

    @classmethod
    def learn(cls, column: pd.Series, baseline: str | None) -> "CategoryEncoder":
        codes, labels = as_categories(column)
        counts, fewest = np.bincount(codes), _fewest_rows(len(codes))
        keys = [fold(label) for label in labels]
        by_count = sorted(range(len(labels)), key=lambda code: (-counts[code], keys[code]))
        first = by_count[0]
        if baseline is not None:
            if fold(label_of(baseline)) not in keys:
                raise InputError(
                    f"No training row has {quoted(baseline)} in {quoted(column.name)}, so it cannot be the "
                    f"baseline. Choose among {listing(labels[code] for code in by_count)}."
                )
            first = keys.index(fold(label_of(baseline)))
        if (counts < fewest).sum() == 1:
            fewest = 2  # a lone rare level has nothing to be pooled with
        others = [code for code in by_count[:MAX_LEVELS] if counts[code] >= fewest and code != first]
        kept = [first, *sorted(others, key=keys.__getitem__)]
        pooled = bool(len(codes) - counts[kept].sum() >= fewest)
        return cls(str(column.name), [labels[c] for c in kept], (counts[kept] / len(codes)).tolist(), pooled)

    @property
    def level_names(self) -> list[str]:
        return ["(missing)" if level == MISSING else level for level in self.levels]

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.level_names[1:] + ["(other)"] * self.pooled]

    def values(self, column: pd.Series) -> np.ndarray:
        """Each row's position in `levels`, or the position past them for any other value."""
        codes, labels = as_categories(column)
        by_text = {fold(level): position for position, level in enumerate(self.levels)}
        by_number = {_number(level): position for position, level in enumerate(self.levels)}
        by_number.pop(None, None)
        # A file that holds only the codes "01" and "02" of a column is read as the numbers 1 and 2.
        positions = [
            by_text.get(fold(text), by_number.get(_number(text), len(self.levels))) for text in labels
        ]
        return np.array(positions, np.int8)[codes]

    def is_guessed(self, values: np.ndarray) -> np.ndarray:
        return (values == len(self.levels)) & (not self.pooled)

    def features(self, values: np.ndarray) -> np.ndarray:
        encodings = np.eye(len(self.levels) + 1)[1:]
        if not self.pooled:
            encodings = encodings[:-1]
            encodings[:, -1] = self.shares[1:]
        return encodings.take(values, axis=1)


Encoder = NumberEncoder | DateEncoder | CategoryEncoder


def _require_values(column: pd.Series, present: np.ndarray) -> np.ndarray:
    if not len(present):
        raise InputError(f"{quoted(column.name)} has no value in any training row. Set its role to ignored.")
    return present


def _median(values: np.ndarray) -> float:
    """Of evenly spaced rows when there are very many: a fill value needs no more."""
    return float(np.median(values[:: max(1, len(values) // 100_000)]))


def _missingness_matters(missing: np.ndarray, y: np.ndarray) -> bool:
    """Many rows lack the value, or those that do have a clearly different target."""
    standard_error = y.std() * np.sqrt(1 / missing.sum() + 1 / (~missing).sum())
    return missing.mean() >= 0.05 or abs(y[missing].mean() - y[~missing].mean()) > 2 * standard_error


def _covers(days: np.ndarray, period: float) -> bool:
    """Whether these distinct days sample a whole cycle finely, and from all sides."""
    if len(days) < 12 or days[-1] - days[0] < 0.9 * period or np.median(np.diff(days)) > period / 4.5:
        return False
    return abs(np.exp(2j * np.pi * days / period).mean()) < 0.8


def _number(label: str) -> float | None:
    with suppress(ValueError):
        if abs(value := float(label)) < 2**53:  # longer codes are not told apart as floats
            return value
    return None
