"""Where the table ends: Total rows, notes, sources and further tables below the data."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.tables.reading.options import ColumnFormat
from sgdlab.tables.reading.text.body import Body
from sgdlab.tables.reading.text.header import Header
from sgdlab.tables.reading.text.profile import Profile
from sgdlab.tables.reading.text.records import Record
from sgdlab.tables.reading.values.convert import convert_column
from sgdlab.tables.reading.values.spellings import TOTALS, kind_of

_TOTAL = "|".join(TOTALS)
_MEAN = re.compile(r"\W*(average|mean|median|mittelwert|moyenne)\W*", re.IGNORECASE)
_SUMMARY = re.compile(rf"\W*({_TOTAL}|sum)\W*|{_MEAN.pattern}", re.IGNORECASE)
_MAYBE_SUM = re.compile(rf"|all|overall|.*\b({_TOTAL}|sum)\b.*", re.IGNORECASE)
_SURELY_NOTE = re.compile(
    r"(sources?|notes?|quellen?|fuente|fonte)\s*:.*|©.*|```|\x1a|\(\d+ rows?( affected)?\)",
    re.IGNORECASE | re.DOTALL,
)
_PROSE = re.compile(r"^[^\w\"'$€£]|:|\S \S+ \S+ \S|\.$")


def count_data_rows(body: Body, header: Header) -> int:
    """How many of the body's rows, from the top, are the table's own."""
    profile, rows = header.profile, _start_of_next_table(body, header)
    tail = body.records(max(rows - 3, 0), rows)
    if _is_data(tail[-1], profile) and not _is_summary(tail, body.columns, rows):
        return rows
    above = max(rows - min(200, 200_000 // len(body.columns)), 0)
    tail = body.records(above, rows)
    end = len(tail)
    while end > 1 and not _is_data(tail[end - 1], profile):
        end -= 1
    while end < len(tail) and not _starts_notes(tail[: end + 1], profile):
        end += 1  # a sparse row of data
    while end > 1 and _is_summary(tail[:end], body.columns, above + end):
        end -= 1
    return above + end


def _start_of_next_table(body: Body, header: Header) -> int:
    """The first row of other names after an empty line, or else the end."""
    if body.lines[-1] - body.lines[0] < len(body.lines):
        return len(body.lines)
    profile, gaps = header.profile, np.diff(body.lines)
    names = profile.values(Record(header.line, header.cells))
    for row in np.flatnonzero(gaps > 1)[:50] + 1:
        for record in body.records(row, row + 2):  # it may have a title
            if profile.has_names(record) and profile.values(record) != names:
                return int(row)
    return len(body.lines)


def _is_data(record: Record, profile: Profile) -> bool:
    filled = record.filled
    fitting, strange = profile.tally(record)
    if filled and not fitting and _SURELY_NOTE.fullmatch(filled[0]):
        return False
    if profile.width == 1 or not filled:
        return True
    if filled[0].endswith(":") and len(filled) <= 2:
        return False
    return len(filled) > max(profile.filled / 2, 1) or fitting > strange


def _starts_notes(records: list[Record], profile: Profile) -> bool:
    """Whether the last record, which is sparse, reads as a note rather than as a label without values."""
    *above, record = records
    text = record.filled[0]
    labels = [other.cells[record.cells.index(text)] for other in above]
    gaps = np.diff([other.line for other in records])
    is_apart = bool(gaps[-1] > (gaps[:-1].min() if len(gaps) > 1 else 1))
    if text in labels or all(kind_of(cell) == "missing" for cell in record.filled):
        return is_apart and len(text) > 9  # a ruled line
    if is_apart or _SURELY_NOTE.fullmatch(text) or _SUMMARY.fullmatch(text) or profile.tally(record)[1]:
        return True
    return _is_prose(text) and sum(map(_is_prose, labels)) <= len(labels) / 2


def _is_prose(text: str) -> bool:
    return _PROSE.search(text[:200]) is not None


def _is_summary(records: list[Record], columns: list[pa.ChunkedArray], rows: int) -> bool:
    """Whether the last record, which is row `rows` of the columns, sums up the rows above it."""
    *above, record = records
    kinds = [kind_of(cell) for cell in record.cells[:30]]
    words = [i for i, kind in enumerate(kinds) if kind == "word"]
    if not above or "number" not in kinds:
        return False
    column = words[0] if words else 0
    label = record.cells[column]
    is_mean = _MEAN.fullmatch(label) is not None
    # Average is also a grade, so it needs a Total above it, an empty line, or numbers that fit.
    is_marked = not is_mean or record.line > above[-1].line + 1 or _SUMMARY.fullmatch(above[-1].cells[column])
    if is_marked and words and all(_SUMMARY.fullmatch(record.cells[i]) for i in words):
        # Among other rows of that name it is a category, such as Men, Women and Total.
        return not pc.any(pc.equal(columns[column][: rows - 1].cast(pa.string()), label)).as_py()
    if rows < 4 or not (is_mean or _MAYBE_SUM.fullmatch(label[:200])):
        return False
    fits = [_sums_up(columns[i][:rows], is_mean) for i, kind in enumerate(kinds) if kind == "number"]
    return sum(fits) > len(fits) / 2


def _sums_up(cells: pa.ChunkedArray, is_mean: bool) -> bool:
    """Whether the last cell is the sum, or the mean, of those above it."""
    values = convert_column(cells, ColumnFormat("number")).values.astype(float)
    above = values[:-1][~np.isnan(values[:-1])]
    if np.count_nonzero(above) < 2:
        return False
    with np.errstate(all="ignore"):
        if is_mean:
            return bool(np.isclose([above.mean(), np.median(above)], values[-1], rtol=0.01).any())
        return bool(np.isclose(above.sum(), values[-1], rtol=1e-4))
