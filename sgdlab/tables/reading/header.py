"""Where the table starts and what its columns are called.

The data is found first, by the columns that hold numbers or dates. The header is then the fullest
row above it, or the first row of that data if it is a run of years or the like.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from sgdlab.errors import InputError
from sgdlab.tables.reading.notes import counted, listed, on_lines, quoted
from sgdlab.tables.reading.records import Record, spread, usual_width
from sgdlab.tables.reading.spellings import is_currency, is_missing, kind_of

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-=:+]+|\S{1,5}|\S+/\S+|units?|years?|count|text|date|number", re.IGNORECASE
)
_COMMENT = re.compile(r"#.*|.*:")


@dataclass(frozen=True)
class Profile:
    """What a row of data looks like."""

    width: int
    filled: float
    kinds: dict[int, str]  # the columns of numbers or dates, or a sample of them in a wide table

    @classmethod
    def of(cls, records: list[Record]) -> "Profile":
        width = usual_width(records)
        rows = [record for record in records if len(record.cells) == width]
        rows = spread(rows[max(len(rows) // 3, len(rows) > 1) :], 12)  # titles are at the top
        kinds = {}
        for column in sorted({*range(width)[:20], *range(width)[-20:]}):
            seen = Counter(kind_of(row.cells[column].strip()) for row in rows)
            kind = max(("number", "date"), key=seen.__getitem__)
            if seen[kind] and seen[kind] >= seen["word"]:
                kinds[column] = kind
        return cls(width, median(len(row.filled) for row in rows), kinds)

    def tally(self, record: Record) -> tuple[int, int]:
        """How many of the record's cells in the columns of values fit there, and how many do not."""
        fitting = strange = 0
        for column, kind in self.kinds.items():
            found = kind_of(record.cells[column].strip()) if column < len(record.cells) else "blank"
            fitting += found == kind
            strange += found not in (kind, "blank", "missing")
        return fitting, strange


@dataclass(frozen=True)
class Header:
    line: int  # 0 where there is none
    cells: list[str]  # one for each column, blank or repeated as they may be
    first_data_line: int
    profile: Profile
    units: list[str] = field(default_factory=list)


def find_header(records: list[Record], line: int | None, notes: list[str]) -> Header:
    """The header among the first records that are not blank; `line` is the user's choice."""
    header = None
    if line:
        header = next((record for record in records if record.line == line), None)
        if header is None:
            raise InputError(
                f"Line {line} is empty or past the end, so it is not the header. Choose another."
            )
    profile = Profile.of([record for record in records if record.line > (line or 0)] or records)
    if line is None:
        header = _likely_header(records, profile)
    start = header or next((record for record in records if _is_wide(record, profile)), records[0])
    if titles := [record for record in records if record.line < start.line]:
        notes.append(f"Skipped {describe_lines(titles, 'above')}.")
    if header is None:
        notes.append("There is no header, so the columns are numbered and the first row is data.")
        return Header(0, [""] * profile.width, start.line, profile)

    below = [record for record in records if record.line > header.line]
    cells, units, last = _aligned(header.cells, below, notes), [], header
    if len(below) > 1 and _is_units_row(below[0], profile):
        last = below[0]
        units = [cell.strip(" ()[]-=:+") for cell in last.cells]
        notes.append(f"Line {last.line} holds units or the like, not data: {listed(last.filled)}.")
    return Header(header.line, cells, last.line + last.lines, profile, units)


def describe_lines(records: list[Record], side: str) -> str:
    texts = listed(records, lambda record: quoted(" ".join(record.filled[:9]), 60), most=3)
    return f"{on_lines([record.line for record in records])} {side} the table: {texts}"


def _likely_header(records: list[Record], profile: Profile) -> Record | None:
    wide = [record for record in records if _is_wide(record, profile)] or records
    if not profile.kinds:
        return _header_of_text(wide)
    start = next((i for i in range(len(wide)) if _starts_data(wide[i : i + 2], profile)), len(wide))
    if (
        start < len(wide) - 1
        and _is_series(wide[start], profile)
        and not _is_series(wide[start + 1], profile)
    ):
        return wide[start]
    above = [record for record in wide[:start] if profile.tally(record)[1]]
    if not above and start and any(map(str.isalpha, "".join(wide[0].cells))):
        above = [record for record in wide[:start] if _has_only_names(record, profile)]
    return _fullest(above) if above else None


def _is_wide(record: Record, profile: Profile) -> bool:
    """Whether the record has too many cells for a title."""
    filled = len(record.filled)
    if filled == 1 and profile.width > 1:
        return (
            len(record.cells) == profile.width and profile.filled <= 2 and len(record.filled[0].split()) < 3
        )
    return filled >= profile.filled / 2 or (len(record.cells) == profile.width and filled > 2)


def _starts_data(pair: list[Record], profile: Profile) -> bool:
    """Whether the first record is data, and not a detail such as "Rows:, 20" or a header with numbers."""
    fitting, strange = profile.tally(pair[0])
    if not fitting or strange or _COMMENT.fullmatch(pair[0].filled[0]):
        return False
    following = profile.tally(pair[-1])
    return following[0] > 0 or following[1] < max(len(profile.kinds) / 2, 1)


def _has_only_names(record: Record, profile: Profile) -> bool:
    """Whether the record can be a header whose names look like gaps, as Na and "missing" do."""
    names = [record.cells[column].strip() for column in profile.kinds if column < len(record.cells)]
    return any(
        name[:1].isalpha() and name not in ("NA", "NaN", "nan", "NULL", "N/A", "n/a") for name in names
    )


def _fullest(records: list[Record]) -> Record:
    """The record with most names. Among equals, the first of the last unbroken run."""
    best, best_rank, previous = records[0], (0, False), records[0]
    for record in records:
        rank = (len(record.filled) + len(set(record.filled)), not _COMMENT.fullmatch(record.filled[0]))
        is_apart = record.line > previous.line + previous.lines
        if rank > best_rank or (rank == best_rank and is_apart and not _all_units(record.filled)):
            best, best_rank = record, rank
        previous = record
    return best


def _header_of_text(records: list[Record]) -> Record | None:
    """With no values to go by, the first full row is the header, unless its cells recur below."""
    most = max(len(record.filled) for record in records[:10])
    first = next(record for record in records if len(record.filled) >= most - 1)
    others = [record.cells for record in records if record.line > first.line and record.cells != first.cells]
    recurring = {
        i for row in others for i, (a, b) in enumerate(zip(first.cells, row, strict=False)) if a and a == b
    }
    return None if len(recurring) > max(len(first.cells) / 2, 1) else first


def _is_series(record: Record, profile: Profile) -> bool:
    """Whether the record's values are names: years or dates in order, or steps such as 900, 902, 904."""
    cells = [record.cells[column].strip() for column in profile.kinds if column < len(record.cells)][:20]
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return False
    values = [float(cell) for cell in cells]
    steps = {round(b - a, 6) for a, b in pairwise(values)}
    if not (min(steps) > 0 or max(steps) < 0):
        return False
    if all(cell.isdigit() and 1800 <= int(cell) <= 2100 for cell in cells):
        return len(cells) > 2 or steps <= {1, -1, 5, 10}
    return len(steps) == 1 and (len(cells) >= 5 or cells[:3] == ["0", "1", "2"])


def _is_units_row(record: Record, profile: Profile) -> bool:
    if all(re.fullmatch(r"[-=:+]{3,}", cell) for cell in record.filled):  # a ruled line
        return True
    fitting, strange = profile.tally(record)
    cells = [record.cells[column].strip() for column in profile.kinds if column < len(record.cells)]
    words = [cell for cell in cells if not is_missing(cell)]
    return not fitting and strange > 0 and (strange > 1 or _all_units(record.filled)) and _all_units(words)


def _all_units(cells: list[str]) -> bool:
    return sum(bool(_UNIT.fullmatch(cell)) or is_currency(cell) for cell in cells) >= 0.6 * len(cells)


def _aligned(cells: list[str], below: list[Record], notes: list[str]) -> list[str]:
    """The header's cells, padded to the width of the data where every row of that is wider."""
    width = usual_width(below)
    if cells[0] == "#" and len(cells) == width + 1:  # a comment sign, then names between spaces
        return cells[1:]
    if width <= len(cells) or len(below) < 2 or any(len(record.cells) == len(cells) for record in below[:20]):
        return cells
    rows = [record.cells for record in below if len(record.cells) == width]
    if not any(cell.strip() for row in rows for cell in row[len(cells) :]):
        return cells + [""] * (width - len(cells))
    labels = [row[0].strip() for row in rows]
    is_labelled = len(set(labels)) == len(labels) and (
        labels[:2] == ["1", "2"] or kind_of(labels[0]) == "word"
    )
    lacking = f"The header has {counted(len(cells), 'name')} for {width:,} columns"
    if width == len(cells) + 1 and is_labelled:
        notes.append(f"{lacking}, so the first column was taken for row labels. Check that the names fit.")
        return ["", *cells]
    notes.append(f"{lacking}, so the names went to the first columns. Check that they fit.")
    return cells + [""] * (width - len(cells))
