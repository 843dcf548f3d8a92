"""The short cut for bare numbers, the commonest kind of column, which Arrow converts as they are."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.phrases import counted
from sgdlab.tables.reading.options import ColumnFormat, Mark
from sgdlab.tables.reading.values.cells import Cells
from sgdlab.tables.reading.values.column import DECIMAL_COMMA, Column
from sgdlab.tables.reading.values.spellings import COMMON_GAPS

EXACT_IN_FLOAT = 2**53
_GAPS = pa.array(sorted(COMMON_GAPS))

# Each pattern reads a sample of cells, one on each line.
_INTEGERS = re.compile(r"(?:(?:-?[1-9][0-9]{0,17}|0)?\n)+")
_DECIMALS: dict[Mark, re.Pattern[str]] = {
    mark: re.compile(rf"(?:(?:-?[0-9]+(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?)?\n)++") for mark in (".", ",")
}
_NOT_THOUSANDS = re.compile(r"[.,](?![0-9]{3}\n)|^-?(?:0|[0-9]{4,})[.,]", re.MULTILINE)


def plain_type(sample: list[str]) -> tuple[pa.DataType, Mark | None] | None:
    """The type and decimal mark of cells that Arrow can convert as they are, with no doubt about it."""
    text = "\n".join(sample) + "\n"
    if any(sample) and _INTEGERS.fullmatch(text):
        return pa.int64(), None
    for mark, pattern in _DECIMALS.items():
        if pattern.fullmatch(text) and _NOT_THOUSANDS.search(text):
            return pa.float64(), mark
    return None


def read_plain(column: pa.ChunkedArray) -> Column | None:
    """The numbers in a column of text, unless a cell needs a closer look."""
    if column.type != pa.string():
        return None
    sample = [cell for cell in column[:50].to_pylist() if cell]
    plain = plain_type([cell for cell in (cell.strip(" ") for cell in sample) if cell not in COMMON_GAPS])
    if not plain:
        return None
    dtype, mark = plain
    if " " in "".join(sample):
        column = pc.ascii_trim(column, " ")
    remarks = []
    if pc.any(is_gap := pc.is_in(column, _GAPS)).as_py():
        gaps = Cells.of(column.filter(is_gap))
        remarks = gaps.remark_on_missing(~gaps.blank)
        column = pc.if_else(is_gap, None, column)
    if not _casts_rightly(column, mark):
        return None
    try:
        numbers = (pc.replace_substring(column, ",", ".") if mark == "," else column).cast(dtype)
    except pa.ArrowInvalid:
        return None
    if would_lose_digits(numbers):
        return None
    converted = stored_numbers(numbers, mark)
    converted.remarks[:0] = remarks
    return converted


def _casts_rightly(column: pa.ChunkedArray, mark: Mark | None) -> bool:
    """Whether no cell is one that Arrow accepts but misreads, such as 007, or 1.000 beside 2,5."""
    if mark:
        return mark == "." or not pc.any(pc.match_substring(column, ".")).as_py()
    return not pc.any(pc.match_substring_regex(column, "^0.")).as_py()


def would_lose_digits(column: pa.ChunkedArray) -> bool:
    """Whether these are integers that neither int64, for a gap or their size, nor float64 can hold."""
    if not pa.types.is_integer(column.type) or (not column.null_count and column.type != pa.uint64()):
        return False
    largest = max(abs(end or 0) for end in pc.min_max(column).as_py().values())
    return largest > EXACT_IN_FLOAT if column.null_count else largest >= 2**63


def stored_numbers(column: pa.ChunkedArray, mark: Mark | None) -> Column:
    """A column that already holds numbers, which were written with the decimal `mark`, if at all."""
    is_whole = pa.types.is_integer(column.type) and not column.null_count and not would_lose_digits(column)
    values = _writable(column, np.int64 if is_whole else np.float64)
    mark = mark if pa.types.is_floating(column.type) else None
    remarks = [DECIMAL_COMMA] if mark == "," else []
    if not is_whole and (count := len(values) - np.count_nonzero(np.isfinite(values)) - column.null_count):
        values[np.isinf(values)] = np.nan
        remarks.append(f"{counted(count, 'cell')} with NaN or infinity counted as missing")
    return Column(values, ColumnFormat("number", mark), remarks)


def _writable(column: pa.ChunkedArray, dtype: type[np.number]) -> np.ndarray:
    """The column's own memory if that will do, and otherwise a copy."""
    first = column.chunk(0)
    if len(first) == len(column) and first.type == pa.from_numpy_dtype(dtype) and not first.null_count:
        values = np.frombuffer(first.buffers()[1], dtype)[first.offset :][: len(first)]
        if values.flags.writeable:
            return values
    chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
    return np.concatenate(chunks, dtype=dtype, casting="unsafe")
