"""Where the table ends: notes, sources and Total rows below the data."""

import re

import numpy as np
import pyarrow as pa

from sgdlab.tables.reading.columns import convert_column
from sgdlab.tables.reading.header import Profile
from sgdlab.tables.reading.options import ColumnFormat
from sgdlab.tables.reading.records import Record
from sgdlab.tables.reading.spellings import kind_of

_SUM = r"(grand |sub-?)?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|totaa?le?|totalt|somme|suma|итого|всего|合计|合計|总计"
_SUMMARY = re.compile(
    rf"\W*({_SUM}|total g[eé]n[eé]ral|average|mean|median|mittelwert|moyenne)\W*", re.IGNORECASE
)
_MAYBE_SUM = re.compile(rf"|all|overall|.*\b({_SUM})\b.*", re.IGNORECASE)
_SURELY_NOTE = re.compile(
    r"(sources?|notes?|quellen?|fuente|fonte)\s*:.*|©.*|```|\x1a|\(\d+ rows?( affected)?\)",
    re.IGNORECASE | re.DOTALL,
)
_PROSE = re.compile(r"^[^\w\"'$€£]|:|\S+ \S+ \S+ \S+|\.$")


def find_footer(columns: list[pa.ChunkedArray], lines: np.ndarray, profile: Profile) -> list[Record]:
    """The rows at the end that are not data."""
    rows = len(lines)
    tail = _last_records(columns, lines, 3)
    if _is_data(tail[-1], profile) and not _is_summary(tail, columns, rows):
        return []
    tail = _last_records(columns, lines, max(min(200, 200_000 // len(columns)), 5))
    end = len(tail)
    while end > 1 and not _is_data(tail[end - 1], profile):
        end -= 1
    while end < len(tail) and not _starts_notes(tail[: end + 1], profile):
        end += 1  # a sparse row of data
    while end > 1 and _is_summary(tail[:end], columns, rows - len(tail) + end):
        end -= 1
    return tail[end:]


def summary_rows(labels: list[str]) -> list[str]:
    """Those of the labels that mark a total."""
    return [label for label in labels if re.fullmatch(rf"\W*({_SUM})\W*", label, re.IGNORECASE)]


def _last_records(columns: list[pa.ChunkedArray], lines: np.ndarray, count: int) -> list[Record]:
    cells = zip(*(column[-count:].to_pylist() for column in columns), strict=True)
    return [
        Record(int(line), ["" if cell is None else str(cell).strip() for cell in row])
        for line, row in zip(lines[-count:], cells, strict=True)
    ]


def _is_data(record: Record, profile: Profile) -> bool:
    filled = record.filled
    if filled and _SURELY_NOTE.fullmatch(filled[0]):
        return False
    if profile.width == 1 or not filled:
        return True
    fitting, strange = profile.tally(record)
    is_sparse = len(filled) <= max(profile.filled / 2, 1)
    if filled[0].endswith(":") and len(filled) <= 2:
        return False
    return not is_sparse or fitting > strange


def _starts_notes(records: list[Record], profile: Profile) -> bool:
    """Whether the last record, which is sparse, reads as a note rather than as a label without values."""
    *above, record = records
    column = record.cells.index(record.filled[0])
    labels = [other.cells[column] for other in above]
    if record.filled[0] in labels or all(kind_of(cell) == "missing" for cell in record.filled):
        return False
    is_apart = record.line > above[-1].line + 1
    is_prose = (
        bool(_PROSE.search(record.filled[0]))
        and sum(bool(_PROSE.search(label)) for label in labels) <= len(labels) / 2
    )
    is_marked = _SURELY_NOTE.fullmatch(record.filled[0]) or _SUMMARY.fullmatch(record.filled[0])
    return is_apart or is_prose or bool(is_marked) or profile.tally(record)[1] > 0


def _is_summary(records: list[Record], columns: list[pa.ChunkedArray], rows: int) -> bool:
    """Whether the last record, which is row `rows` of the columns, sums up the rows above it."""
    *above, record = records
    kinds = [kind_of(cell) for cell in record.cells[:30]]
    words = [i for i, kind in enumerate(kinds) if kind == "word"]
    if not above or "number" not in kinds:
        return False
    column = words[0] if words else 0
    label = record.cells[column]
    if _SUMMARY.fullmatch(label) and all(_SUMMARY.fullmatch(record.cells[i]) for i in words):
        # Among other rows of that name it is a category, such as Men, Women and Total.
        return label not in columns[column][: rows - 1].unique().to_pylist()
    if rows < 4 or not _MAYBE_SUM.fullmatch(label):
        return False
    sums = [_ends_in_sum(columns[i][:rows]) for i, kind in enumerate(kinds) if kind == "number"]
    return sum(sums) > len(sums) / 2


def _ends_in_sum(cells: pa.ChunkedArray) -> bool:
    values = np.asarray(convert_column(cells, ColumnFormat("number")).values, dtype=float)
    with np.errstate(all="ignore"):
        return np.count_nonzero(values[:-1] > 0) > 1 and bool(
            np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4)
        )
