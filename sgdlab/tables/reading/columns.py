"""One column of cells → numbers, dates or text."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.limits import require_memory
from sgdlab.tables.reading.source import USE_LESS
from sgdlab.tables.reading.cells import Cells, is_text
from sgdlab.tables.reading.column import Column, Habits
from sgdlab.tables.reading.dates import DATE, read_dates
from sgdlab.tables.reading.notes import counted
from sgdlab.tables.reading.numbers import EXACT_INTEGERS, plain_type, read_numbers, reason_for_text
from sgdlab.tables.reading.options import ColumnFormat, Mark
from sgdlab.tables.reading.spellings import ALWAYS_MISSING

CATEGORY_ROWS = 10_000  # in fewer rows, the memory saved is not worth a second dtype
_ALWAYS_MISSING = pa.array(ALWAYS_MISSING)
_NO_HABITS = Habits()


def convert_column(
    column: pa.ChunkedArray, wanted: ColumnFormat, habits: Habits = _NO_HABITS, mark: Mark | None = None
) -> Column:
    """The column's values. `mark` is the decimal mark that it had, if it arrives as numbers."""
    if is_text(column) and wanted.kind in (None, "number"):
        column, mark = _cast_if_plain(column)
    if not is_text(column):
        is_date = pa.types.is_timestamp(column.type)
        if wanted.kind in (None, "date") and is_date:
            return Column(np.array(column.to_numpy(), DATE), ColumnFormat("date"))
        if not is_date and (wanted.kind == "number" or not (wanted.kind or _would_lose_digits(column))):
            return _stored_numbers(column, mark)
        column = column.cast(pa.string())
    return _read_cells(Cells.of(column), wanted, habits)


def as_strings(column: pa.ChunkedArray | pa.Array) -> pd.api.extensions.ExtensionArray:
    return pd.array(column.cast(pa.large_string()), dtype="str")


def _cast_if_plain(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Mark | None]:
    """A short cut for bare numbers, the commonest kind of column."""
    plain = plain_type([cell or "" for cell in column[:40].to_pylist()])
    if not plain or pa.types.is_dictionary(column.type):
        return column, None
    dtype, mark = plain
    if dtype == pa.int64():
        digits = pc.ascii_ltrim(column, "-")
        is_padded = pc.and_(pc.starts_with(digits, "0"), pc.greater(pc.binary_length(digits), 1))
        is_plain = pc.all(pc.and_not(pc.ascii_is_decimal(digits), is_padded)).as_py()
    else:
        is_plain = mark == "." or not pc.any(pc.match_substring(column, ".")).as_py()
    if is_plain:
        with suppress(pa.ArrowInvalid):
            return (pc.replace_substring(column, ",", ".") if mark == "," else column).cast(dtype), mark
    return column, None


def _would_lose_digits(column: pa.ChunkedArray) -> bool:
    """Whether these are integers that neither int64, for a gap or their size, nor float64 can hold."""
    if not pa.types.is_integer(column.type) or (not column.null_count and column.type != pa.uint64()):
        return False
    largest = max(abs(end or 0) for end in pc.min_max(column).as_py().values())
    return largest > EXACT_INTEGERS if column.null_count else largest >= 2**63


def _stored_numbers(column: pa.ChunkedArray, mark: Mark | None) -> Column:
    is_whole = pa.types.is_integer(column.type) and not column.null_count and not _would_lose_digits(column)
    chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
    values = np.concatenate(chunks, dtype=np.int64 if is_whole else np.float64, casting="unsafe")
    mark = mark if pa.types.is_floating(column.type) else None
    remarks = ["the comma is the decimal mark"] if mark == "," else []
    if not is_whole and (count := len(values) - np.count_nonzero(np.isfinite(values)) - column.null_count):
        values[np.isinf(values)] = np.nan
        remarks.append(f"{counted(count, 'cell')} with NaN or infinity counted as missing")
    return Column(values, ColumnFormat("number", mark), remarks)


def _read_cells(cells: Cells, wanted: ColumnFormat, habits: Habits) -> Column:
    if wanted.kind == "text" or not (wanted.kind or cells.has_digits):
        return _text(cells, wanted)
    remark = None
    for kind, read in (("number", read_numbers), ("date", read_dates)):
        if wanted.kind in (kind, None) and (found := read(cells, wanted, habits)):
            column, is_value = found
            if wanted.kind:
                return _with_gaps(column, cells, is_value)
            words = ~is_value & ~cells.shapes.no_value
            if _are_strays(words, is_value, cells):
                if not (remark := kind == "number" and reason_for_text(cells)):
                    return _with_gaps(column, cells, is_value)
                break
            if cells.count(is_value) >= cells.count(words):
                others = f"{counted(cells.count(words), 'cell')} with {cells.examples(words)}"
                remark = f"mostly {kind}s, but kept as text because of {others}"
    if wanted.kind:
        nothing = np.zeros(len(cells.values), DATE if wanted.kind == "date" else float)
        return _with_gaps(Column(nothing, ColumnFormat(wanted.kind)), cells, np.zeros(len(nothing), bool))
    column = _text(cells, wanted)
    column.remarks += [remark] if remark else []
    return column


def _are_strays(words: np.ndarray, is_value: np.ndarray, cells: Cells) -> bool:
    """Whether the words are few enough to be gaps in a column of values."""
    count, values = cells.count(words), cells.count(is_value)
    if not count:
        return values > 0
    share, distinct = count / (count + values), np.count_nonzero(cells.counts[words])
    if np.count_nonzero(is_value) <= 12 and count > 2 * distinct:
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
    column.remarks[:0] = _remark_on_missing(cells, ~is_value & ~cells.shapes.blank)
    return column


def _remark_on_missing(cells: Cells, chosen: np.ndarray) -> list[str]:
    count = cells.count(chosen) if chosen.any() else 0
    return [f"{counted(count, 'cell')} with {cells.examples(chosen)} counted as missing"] if count else []


def _text(cells: Cells, wanted: ColumnFormat) -> Column:
    missing = pc.is_in(cells.values, _ALWAYS_MISSING).to_numpy(zero_copy_only=False)
    remarks = _remark_on_missing(cells, missing & (pc.binary_length(cells.values).to_numpy() > 0))
    rows = len(cells.codes)
    if not wanted.kind and cells.count(missing) == rows:
        return Column(np.full(rows, np.nan), ColumnFormat("number"), [*remarks, "no values at all"])
    values = pc.if_else(missing | (cells.counts == 0), None, cells.values)
    if rows >= CATEGORY_ROWS and len(values) <= rows / 4:
        levels = pd.Categorical(as_strings(values))
        return Column(
            pd.Categorical.from_codes(levels.codes[cells.codes], dtype=levels.dtype, validate=False),
            ColumnFormat("text"),
            remarks,
        )
    require_memory(
        float(pc.binary_length(cells.values).to_numpy() @ cells.counts), "A column of text", USE_LESS
    )
    return Column(as_strings(values.cast(pa.large_string()).take(cells.codes)), ColumnFormat("text"), remarks)
