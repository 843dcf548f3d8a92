"""Text → dates, with the order of day and month decided for the column as a whole."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.tables.reading.options import ColumnFormat
from sgdlab.tables.reading.values.cells import Cells
from sgdlab.tables.reading.values.column import Column, Habits
from sgdlab.tables.reading.values.spellings import date_spelling

DATE = np.dtype("datetime64[us]")
MAX_SPELLINGS = 40  # in one column, commonest first; each takes a pass over it
_ORDER_NAMES = {True: "day first", False: "month first"}
_DIGITS_ONLY = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?<!to.)date(?![a-z])|datum|fecha)|(?<!To)Date(?![a-z])")
_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "us")


def read_dates(cells: Cells, wanted: ColumnFormat, habits: Habits) -> tuple[Column, np.ndarray] | None:
    """The date for each distinct value, and a mask of those that have one. None if none does."""
    spellings = [date_spelling(text) for text in cells.shapes.texts]
    if wanted.kind == "date":
        texts = zip(cells.shapes.texts, spellings, strict=True)
        spellings = [_DIGITS_ONLY.get(len(text)) if text.isdigit() else found for text, found in texts]
    used = set(filter(None, spellings))
    if any("%1" in spelling for spelling in used):
        column = _read_in_unknown_order(cells, spellings, wanted.day_first, habits)
    else:
        column = Column(_parse(cells, spellings, True), ColumnFormat("date"))
    if wanted.kind == "date":
        _read_serial_days(cells, column)
    is_date = ~np.isnat(column.values)
    if not is_date.any() or (not wanted.kind and _are_labels(used, column.values[is_date])):
        return None
    if any("%z" in spelling for spelling in used):
        column.remarks.append("times with a time zone were converted to UTC")
    if any("%y" in spelling for spelling in used):
        column.remarks.append("two-digit years come last and lie between 1969 and 2068")
    return column, is_date


def holds_dates_as_numbers(name: str, column: Column) -> bool:
    """Whether a column that is called a date holds only numbers such as 20210325 or 44280."""
    if column.format != ColumnFormat("number") or column.unit or not _DATE_NAME.search(name):
        return False
    values = column.values[~np.isnan(column.values)]
    month, day = np.divmod(values % 10_000, 100)
    is_compact = (values > 18e6) & (values < 22e6) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return len(values) > 0 and bool(is_compact.all() or ((values > 25_569) & (values < 55_000)).all())


def _parse(cells: Cells, spellings: list[str | None], day_first: bool) -> np.ndarray:
    dates = np.full(len(cells.values), "NaT", DATE)
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    for spelling in list(dict.fromkeys(filter(None, spellings)))[:MAX_SPELLINGS]:
        chosen = cells.shapes.where([other == spelling for other in spellings])
        texts = cells.narrow.filter(chosen)
        if spelling.startswith("%Y-%m-%d"):
            with suppress(pa.ArrowInvalid):  # many times faster, but all or nothing
                dates[chosen] = texts.cast(pa.timestamp("us", "UTC" if "%z" in spelling else None)).to_numpy()
                continue
        if "%q" in spelling:
            for quarter in range(4):
                texts = pc.replace_substring(texts, f"Q{quarter + 1}", f"M{3 * quarter + 1}")
        layout = spelling.replace("%1", first).replace("%2", second).replace("%q", "M%m")
        parsed = pd.to_datetime(
            texts.to_numpy(zero_copy_only=False), format=layout, errors="coerce", utc=True, cache=False
        )
        dates[chosen] = parsed.tz_localize(None).to_numpy(DATE)
    return dates


def _read_in_unknown_order(
    cells: Cells, spellings: list[str | None], wanted: bool | None, habits: Habits
) -> Column:
    readings = {order: _parse(cells, spellings, order) for order in (True, False)}
    shown = {
        order: cells.count(~np.isnat(readings[order]) & np.isnat(readings[not order])) for order in readings
    }
    if shown[True] or shown[False]:
        order = wanted if wanted is not None and shown[wanted] else shown[True] >= shown[False]
        ambiguous = wanted is None and all(shown.values())
        doubt = ", though some rows have the other order" if all(shown.values()) else ""
    else:
        choices = (wanted, habits.day_first, _likely_day_first(readings, spellings, habits.separator))
        order = next(choice for choice in choices if choice is not None)
        differ = not np.array_equal(readings[True], readings[False], equal_nan=True)
        ambiguous = differ and (wanted is None or habits.day_first == (not wanted))
        doubt = ", though no row decides between day and month" if ambiguous else ""
    remarks = [f"dates were read {_ORDER_NAMES[order]}{doubt}"]
    undecided = not any(shown.values())
    return Column(readings[order], ColumnFormat("date", day_first=order), remarks, "", undecided, ambiguous)


def _likely_day_first(
    readings: dict[bool, np.ndarray], spellings: list[str | None], separator: str | None
) -> bool:
    for order, dates in readings.items():
        dates = dates[~np.isnat(dates)]
        if len(dates) > 12 and (dates == dates.astype("datetime64[M]")).all():  # a monthly series
            return order
    return separator == ";" or not any("%1/" in spelling for spelling in filter(None, spellings))


def _are_labels(spellings: set[str], dates: np.ndarray) -> bool:
    """Whether what looks like years and months are part numbers, as 4711-03, or fiscal years, as 2010-11."""
    if not spellings <= {"%Y-%m", "%Y/%m", "%m-%Y", "%m/%Y"}:
        return False
    years, months = np.divmod(dates.astype("datetime64[M]").astype(int) + 1970 * 12, 12)
    return not 1700 < np.median(years) < 2200 or bool(((years + 1) % 100 == months + 1).all())


def _read_serial_days(cells: Cells, column: Column) -> None:
    """Fill in the dates that a spreadsheet left as its count of days, such as 44280."""
    chosen = cells.shapes.where(
        [re.fullmatch(r"1{5}(\.[01]+)?", text) is not None for text in cells.shapes.texts]
    )
    if chosen.any():
        seconds = np.round(cells.narrow.filter(chosen).cast(pa.float64()).to_numpy() * 86_400)
        column.values[chosen] = _SPREADSHEET_DAY_ZERO + seconds.astype("timedelta64[s]")
        column.remarks.append("five-digit numbers were read as a spreadsheet's count of days")
