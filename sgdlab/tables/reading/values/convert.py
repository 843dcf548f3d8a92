"""One column of cells → numbers, dates or text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.limits import MB, USE_LESS, require_memory
from sgdlab.phrases import counted
from sgdlab.tables.reading.grid import require_unpacked_size
from sgdlab.tables.reading.options import ColumnFormat, Kind, Mark
from sgdlab.tables.reading.values.cells import Cells, is_text
from sgdlab.tables.reading.values.column import Column, Habits
from sgdlab.tables.reading.values.dates import DATE, read_dates
from sgdlab.tables.reading.values.numbers import read_numbers, reason_for_text
from sgdlab.tables.reading.values.plain import read_plain, stored_numbers, would_lose_digits
from sgdlab.tables.reading.values.spellings import ALWAYS_MISSING, TOTALS, is_missing

CATEGORY_ROWS = 10_000  # in fewer rows, the memory saved is not worth a second dtype
FEW_LEVELS = 12
BYTES_PER_VALUE = 130  # held for a moment for each distinct cell that is parsed as a number or date
_ALWAYS_MISSING = pa.array(ALWAYS_MISSING)
_TOTALS = pa.array(
    [case(word) for word in TOTALS for case in (str.lower, str.upper, str.title, str.capitalize)]
)
_NO_HABITS = Habits()


def convert_column(
    column: pa.ChunkedArray, wanted: ColumnFormat, habits: Habits = _NO_HABITS, mark: Mark | None = None
) -> Column:
    """The column's values. `mark` is the decimal mark that it had, if it arrives as numbers."""
    if wanted.kind in (None, "number") and (plain := read_plain(column)):
        return plain
    if not is_text(column):
        is_date = pa.types.is_timestamp(column.type)
        if wanted.kind in (None, "date") and is_date:
            return Column(np.array(column.to_numpy(), DATE), ColumnFormat("date"))
        if not is_date and (wanted.kind == "number" or not (wanted.kind or would_lose_digits(column))):
            return stored_numbers(column, mark)
        column = column.cast(pa.string())
    return _read_cells(Cells.of(column), wanted, habits)


def as_strings(column: pa.ChunkedArray | pa.Array) -> pd.api.extensions.ExtensionArray:
    return pd.array(column.cast(pa.large_string()), dtype="str")


def _read_cells(cells: Cells, wanted: ColumnFormat, habits: Habits) -> Column:
    if not wanted.kind and _has_no_values(cells):
        return _all_missing(cells, "number")
    if wanted.kind == "text" or not (wanted.kind or cells.has_digits):
        return _text(cells)
    require_memory(BYTES_PER_VALUE * len(cells.values), "Reading a column's numbers or dates", USE_LESS)
    remark = None
    for kind, read in (("number", read_numbers), ("date", read_dates)):
        if wanted.kind in (kind, None) and (found := read(cells, wanted, habits)):
            column, is_value = found
            if wanted.kind:
                return _with_gaps(column, cells, is_value)
            words = ~is_value & ~cells.shapes.no_value
            if column.unit[:1].isalpha() and cells.count(words) and np.count_nonzero(is_value) <= FEW_LEVELS:
                break  # 1Story beside Split is a label, and Story no unit
            if _are_strays(words, is_value, cells):
                if not (remark := kind == "number" and reason_for_text(cells)):
                    return _with_gaps(column, cells, is_value)
                break
            if cells.count(is_value) > cells.count(words):
                others = f"{counted(cells.count(words), 'cell')} with {cells.examples(words)}"
                remark = f"mostly {kind}s, but kept as text because of {others}"
    if wanted.kind:
        return _all_missing(cells, wanted.kind)
    column = _text(cells)
    column.remarks += [remark] if remark else []
    return column


def _has_no_values(cells: Cells) -> bool:
    """Whether there are only blanks and marks such as NULL or a dot. NA and None may be labels."""
    values = cells.values.filter(cells.used).to_pylist() if len(cells.values) < 50 else ["many"]
    marks = set(values).difference(ALWAYS_MISSING)
    return len(marks) < 2 and all(is_missing(mark) and not mark[0].isalpha() for mark in marks)


def _all_missing(cells: Cells, kind: Kind) -> Column:
    nothing = np.zeros(len(cells.values), DATE if kind == "date" else float)
    return _with_gaps(
        Column(nothing, ColumnFormat(kind), ["no values at all"]), cells, np.zeros(len(nothing), bool)
    )


def _are_strays(words: np.ndarray, is_value: np.ndarray, cells: Cells) -> bool:
    """Whether the words are few enough to be gaps in a column of values."""
    count, values = cells.count(words), cells.count(is_value)
    if not count:
        return values > 0
    share, distinct = count / (count + values), int(np.count_nonzero(cells.counts[words]))
    if np.count_nonzero(is_value) <= FEW_LEVELS and count > 2 * distinct:
        has_digit = cells.shapes.where(["1" in text for text in cells.shapes.texts])
        if cells.count(words & has_digit):  # a level of a scale, as in 1, 2, 3+
            return False
    return share <= 0.05 or (share <= 0.25 and distinct <= 3)


def _with_gaps(column: Column, cells: Cells, is_value: np.ndarray) -> Column:
    """Spread the distinct values over the rows, with every other cell missing and counted."""
    if cells.count(~is_value):
        is_date = column.values.dtype == DATE
        column.values = np.where(is_value, column.values, np.datetime64("NaT", "us") if is_date else np.nan)
    column.values = column.values[cells.codes]
    column.remarks[:0] = cells.remark_on_missing(~is_value & ~cells.blank)
    return column


def _among(cells: Cells, texts: pa.StringArray) -> np.ndarray:
    return pc.is_in(cells.values, texts).to_numpy(zero_copy_only=False)


def _text(cells: Cells) -> Column:
    missing = _among(cells, _ALWAYS_MISSING)
    remarks = cells.remark_on_missing(missing & ~cells.blank)
    if cells.count(totals := _among(cells, _TOTALS)):
        labels = f"{counted(cells.count(totals), 'cell')} with {cells.examples(totals)}"
        remarks.append(f"{labels}; such rows were kept, so remove them if they sum up others")
    rows = len(cells.codes)

    values = pc.if_else(missing | ~cells.used, None, cells.values)
    lengths = pc.binary_length(cells.values).to_numpy()
    if int(lengths.max()) * rows > 100 * MB:  # Parquet can repeat a long text at no cost
        require_unpacked_size(size := int(lengths @ cells.counts))
        require_memory(size, "A column of text", USE_LESS)
    if rows >= CATEGORY_ROWS and len(values) <= rows / 4:
        levels = pd.Categorical(as_strings(values))
        return Column(
            pd.Categorical.from_codes(
                pc.take(levels.codes, cells.codes).to_numpy(zero_copy_only=False, writable=True),
                dtype=levels.dtype,
                validate=False,
            ),
            ColumnFormat("text"),
            remarks,
        )
    return Column(as_strings(values.cast(pa.large_string()).take(cells.codes)), ColumnFormat("text"), remarks)
