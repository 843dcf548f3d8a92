"""Text → numbers, with the decimal mark and the unit decided for the column as a whole."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.tables.reading.options import ColumnFormat, Mark
from sgdlab.tables.reading.values.cells import Cells
from sgdlab.tables.reading.values.column import DECIMAL_COMMA, Column, Habits
from sgdlab.tables.reading.values.spellings import (
    GROUPING,
    OTHER_MARK,
    NumberSpelling,
    is_currency,
    number_spelling,
)

_MARK_NAMES = {".": "point", ",": "comma"}


def read_numbers(cells: Cells, wanted: ColumnFormat, habits: Habits) -> tuple[Column, np.ndarray] | None:
    """The number for each distinct value, and a mask of those that have one. None if none does."""
    shapes = cells.shapes
    spellings = [number_spelling(text) for text in shapes.texts]
    unit = _keep_one_unit(spellings, shapes.counts)
    found = [(spelling, count) for spelling, count in zip(spellings, shapes.counts, strict=True) if spelling]
    if not found:
        return None
    column = _decide_mark(found, wanted.decimal, habits)
    column.unit = unit

    # Shapes that are cut and read alike are converted together.
    recipes = [s and (s.before, s.after, s.sign, _mark_of(s, column.format.decimal)) for s in spellings]
    is_whole = all(s.whole and _mark_of(s, column.format.decimal) not in s.digits for s, _ in found)
    longest = max(sum(map(str.isdigit, spelling.digits)) for spelling, _ in found)
    symbols = set("".join(spelling.digits for spelling, _ in found))
    column.values = np.zeros(len(cells.values), np.int64 if is_whole and longest <= 18 else np.float64)
    for recipe in dict.fromkeys(filter(None, recipes)):
        before, after, sign, mark = recipe
        chosen = shapes.where([other == recipe for other in recipes])
        digits = cells.narrow.filter(chosen)
        if before or after:
            digits = pc.utf8_slice_codeunits(digits, before, -after or None)
        for symbol in symbols & {*GROUPING, OTHER_MARK[mark]}:
            digits = pc.replace_substring(digits, symbol, "")
        if mark == ",":
            digits = pc.replace_substring(digits, ",", ".")
        column.values[chosen] = sign * digits.cast(pa.from_numpy_dtype(column.values.dtype)).to_numpy()

    if unit:
        column.remarks.append(f"numbers in {unit}" + (", so 12% is 12" if unit == "%" else ""))
    if any(spelling and "(" in text for spelling, text in zip(spellings, shapes.texts, strict=True)):
        column.remarks.append("numbers in brackets are negative")
    return column, shapes.where([bool(spelling) for spelling in spellings]) & np.isfinite(column.values)


def reason_for_text(cells: Cells) -> str | None:
    """Why cells that read as numbers are better kept as they are."""
    spellings = list(filter(None, map(number_spelling, cells.shapes.texts)))
    if all(spelling.digits.isdigit() and spelling.whole and not spelling.unit for spelling in spellings):
        if any(spelling.is_code for spelling in spellings):
            return "codes with leading zeros, kept as text"
        longest = max(len(spelling.digits) for spelling in spellings)
        if longest > 18 or (longest > 15 and cells.count(cells.shapes.no_value)):
            return "too many digits for a number to hold, so kept as text"
    return None


def _keep_one_unit(spellings: list[NumberSpelling | None], counts: np.ndarray) -> str:
    """Strike out numbers in any but the usual unit: 950 beside 1.2k, or € beside $, do not compare."""
    units = Counter[str]()
    for spelling, count in zip(spellings, counts, strict=True):
        if spelling:
            units[spelling.unit] += count
    ranked = [unit for unit, _ in units.most_common()] or [""]
    # A currency sign is often left off, and so is the unit of a zero.
    unit = ranked[0] or next(filter(is_currency, ranked), "")
    for i, spelling in enumerate(spellings):
        is_bare = spelling and not spelling.unit and (is_currency(unit) or spelling.digits == "0")
        if spelling and spelling.unit != unit and not is_bare:
            spellings[i] = None
    return unit


def _mark_of(spelling: NumberSpelling, mark: Mark | None) -> Mark:
    return mark if mark in spelling.marks else spelling.marks[0]


def _decide_mark(found: list[tuple[NumberSpelling, float]], wanted: Mark | None, habits: Habits) -> Column:
    """A column that has its format and remarks, but no values yet."""
    shown, open_marks = Counter[Mark](), Counter[Mark]()
    for spelling, count in found:
        if len(spelling.marks) == 1:
            shown[spelling.marks[0]] += int(count)
        elif not set(spelling.digits).isdisjoint(".,"):
            open_marks["." if "." in spelling.digits else ","] += int(count)
    if not shown and not open_marks:
        return Column(None, ColumnFormat("number"))

    if shown:
        return _mark_shown(shown, bool(open_marks), wanted, {symbol for s, _ in found for symbol in s.digits})

    seen = open_marks.most_common()[0][0]
    has_small_integers = any(s.digits.isdigit() and len(s.digits) <= 3 for s, _ in found)
    mark = wanted or habits.decimal or _likely_mark(seen, has_small_integers, habits.separator)
    column = Column(None, ColumnFormat("number", mark), undecided=True)
    commas_likely = habits.decimal == "," if habits.decimal else habits.separator == ";"
    if commas_likely or "," in (mark, seen):  # otherwise 1.234 is as plain as it looks
        column.ambiguous = not wanted or habits.decimal == OTHER_MARK[wanted]
        meaning = "is the decimal mark" if mark == seen else "separates thousands"
        doubt = f", though no row decides whether 1{seen}234 is about one or a thousand"
        column.remarks.append(f"the {_MARK_NAMES[seen]} {meaning}{doubt if column.ambiguous else ''}")
    return column


def _mark_shown(shown: Counter[Mark], has_open_cells: bool, wanted: Mark | None, symbols: set[str]) -> Column:
    """The same for a column in which some cells can be read only one way."""
    mark = wanted if wanted and wanted in shown else shown.most_common()[0][0]
    column = Column(None, ColumnFormat("number", mark))
    if len(shown) > 1:
        column.ambiguous = has_open_cells and not wanted
        choice = (
            f"; where a cell reads both ways, the {_MARK_NAMES[mark]} is decimal" if has_open_cells else ""
        )
        column.remarks.append(f"both decimal points and decimal commas occur{choice}")
        return column
    if mark == ",":
        column.remarks.append(DECIMAL_COMMA)
    if OTHER_MARK[mark] in symbols:
        column.remarks.append(f"the {_MARK_NAMES[OTHER_MARK[mark]]} separates thousands")
    return column


def _likely_mark(seen: Mark, has_small_integers: bool, separator: str | None) -> Mark:
    """The decimal mark of a file in which every mark is followed by three digits."""
    if separator != ";":
        return "."
    # Decimals that were cut short to 379 would also show as 1.5 somewhere, so these are thousands.
    return OTHER_MARK[seen] if has_small_integers else seen
