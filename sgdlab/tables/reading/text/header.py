"""Where the table starts, and which line names its columns.

The data is found first, by its columns of numbers or dates. The header is then the fullest row of
words above it, or else the first row itself, if that is a run of years or the like.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from sgdlab.errors import InputError
from sgdlab.phrases import counted, listing
from sgdlab.tables.reading.text.profile import Profile
from sgdlab.tables.reading.text.records import Record, describe_lines, usual_width
from sgdlab.tables.reading.values.spellings import COMMON_GAPS, is_currency, kind_of

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%‰]|[°µ]\S*|\S{1,4}/\S{1,4}|[kcmn]?[mgsl][23²³]?|[kM]?(Wh?|Hz|Pa)|[CFKVA]|mV|mA|hPa|bar|pp[mb]"
    r"|(year|day|hour|min|sec|unit|lb)s?|deg[CF]?|ft|mph|rpm|pcs|count"
)
_DETAIL = re.compile(r"#.+|.*:( .*)?", re.DOTALL)  # as in "# made by" and "Exported: today"
_YEAR = re.compile(r"(18|19|20)\d\d")


@dataclass(frozen=True)
class Header:
    line: int  # 0 where there is none
    cells: list[str]  # one for each column, blank or repeated as they may be
    first_data_line: int
    profile: Profile
    units: list[str] = field(default_factory=list)


def find_header(records: list[Record], line: int | None, notes: list[str]) -> Header:
    """The header among the first records that are not blank; `line` is the user's choice."""
    header = next((record for record in records if record.line == line), None)
    if line and not header:
        raise InputError(f"Line {line} is empty or past the end, so it is not the header. Choose another.")
    profile = Profile.of(records)
    if line is None:
        header = _likely_header(records, profile) if profile.kinds else _header_of_text(records, profile)
        if header and profile.tally(header)[0] and not profile.tally(header)[1]:
            notes.append(f"Line {header.line} was taken for the header, although it holds numbers.")
    start = header or next((r for r in records if profile.is_wide(r) or profile.tally(r)[0]), records[0])
    if titles := [record for record in records if record.line < start.line]:
        notes.append(f"Skipped {describe_lines(titles, 'above')}.")
    if not header:
        notes.append("There is no header, so the columns are numbered and the first row is data.")
        return Header(0, [""] * profile.width, start.line, profile)

    below = [record for record in records if record.line > header.line]
    profile = Profile.of(below or records)  # the same, whether the header was found or chosen
    cells, units, last = _aligned(header.cells, below, notes), [], header
    if len(below) > 1 and _is_subheader(below[0], below[1], profile):
        last = below[0]
        units = [cell.strip(" ()[]-=:+") for cell in last.cells] if _has_units(last, profile) else []
        notes.append(f"Skipped line {last.line}, which holds units or the like: {listing(last.filled)}.")
    return Header(header.line, cells, last.line + last.lines, profile, units)


def _likely_header(records: list[Record], profile: Profile) -> Record | None:
    start = next((i for i in range(len(records)) if _starts_data(records[i : i + 3], profile)), len(records))
    above, data = records[:start], records[start:]
    worded = _fullest_with_words(above, profile)
    for record, following in pairwise([*above[-1:], *data[:2]]):
        is_fuller = not worded or len(record.filled) > len(worded.filled) + 1
        is_series = (
            profile.is_wide(record) and _is_series(record, profile) and not _is_series(following, profile)
        )
        if is_fuller and is_series:
            return record
    if worded:
        return worded
    # What is left are headers with few names, or with names that look like gaps, as Na and # do.
    for record in sorted(above, key=lambda record: (len(record.filled), record.line), reverse=True):
        has_gaps = not COMMON_GAPS.isdisjoint(filter(None, profile.values(record)))
        if len(record.cells) == profile.width and not (has_gaps or profile.tally(record)[0]):
            return None if _recurring(record, data) else record
    return None


def _starts_data(records: list[Record], profile: Profile) -> bool:
    """Whether the first record is data, and not a detail such as "Rows,20" above the header."""
    first, *following = records
    fitting, strange = profile.tally(first)
    filled = first.filled
    if not fitting or strange or len(filled) < min(3, int(profile.filled)) or _DETAIL.fullmatch(filled[0]):
        return False
    wider = [record for record in following if len(filled) < max(3, len(record.filled))]
    return fitting > 1 or not any(map(profile.has_names, wider))


def _fullest_with_words(records: list[Record], profile: Profile) -> Record | None:
    """The record with most names. Of equals, the first, unless it may be a detail above the header."""
    # Details come in pairs, so above one or two columns they are as wide as the header.
    is_narrow = len(profile.kinds) == profile.width <= 2
    best, best_rank = None, (0, False)
    for previous, record in zip([None, *records], records, strict=False):
        fitting, strange = profile.tally(record)
        if not strange or not profile.is_wide(record):
            continue
        if best and record.cells == best.cells:
            break  # the header again
        if (
            best
            and fitting >= strange
            and not profile.tally(best)[0]
            and len(best.filled) > 0.6 * len(record.filled)
        ):
            break  # data with a word among its values
        rank = (len(record.filled) + len(set(record.filled)), not _DETAIL.fullmatch(record.filled[0]))
        is_apart = previous and record.line > previous.line + previous.lines
        if rank > best_rank or (
            rank == best_rank and (is_narrow or is_apart) and not _has_units(record, profile)
        ):
            best, best_rank = record, rank
    return best


def _header_of_text(records: list[Record], profile: Profile) -> Record | None:
    """With no values to go by, the first full row is the header, unless most of its cells recur below."""
    wide = [record for record in records if profile.is_wide(record)] or records
    most = max(len(record.filled) for record in wide[:10])
    first = next(record for record in wide if len(record.filled) >= most - 1)
    return None if _recurring(first, wide) > max(len(first.cells) / 2, 1) else first


def _recurring(first: Record, records: list[Record]) -> int:
    """How many of the record's cells are found again in their own column."""
    others = [record.cells for record in records if record.line > first.line and record.cells != first.cells]
    return len(
        {i for row in others for i, (a, b) in enumerate(zip(first.cells, row, strict=False)) if a and a == b}
    )


def _is_series(record: Record, profile: Profile) -> bool:
    """Whether the record's values are names: years, or steps such as 0, 1, 2 or 900, 902, 904."""
    cells = list(filter(None, profile.values(record)))[:20]
    if not cells or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return False
    steps = {round(b - a, 6) for a, b in pairwise(map(float, cells))}
    is_ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    if all(map(_YEAR.fullmatch, cells)):
        below = [cell for row in profile.sample if row is not record for cell in profile.values(row)]
        return (is_ordered and len(cells) > 3) or not any(re.fullmatch(r"[12]\d{3}", cell) for cell in below)
    if cells[0] == "0" and steps == {1}:  # what pandas writes for columns without names
        return len(cells) > 2 or not record.cells[0]
    return is_ordered and len(cells) >= (5 if len(steps) == 1 else 15)


def _is_subheader(record: Record, following: Record, profile: Profile) -> bool:
    """Whether a record just below the header holds units, more names or a ruled line."""
    if len(record.filled) > 1 and all(re.fullmatch(r"[-=:+]+", cell) for cell in record.filled):
        return True
    return profile.tally(following)[0] > 0 and (profile.has_names(record) or _has_units(record, profile))


def _has_units(record: Record, profile: Profile) -> bool:
    fitting, strange = profile.tally(record)
    cells = list(filter(None, profile.values(record)))
    units = sum(bool(_UNIT.fullmatch(cell)) or is_currency(cell) for cell in cells)
    return strange > 0 and not fitting and units >= len(cells) / 2


def _aligned(cells: list[str], below: list[Record], notes: list[str]) -> list[str]:
    """The header's cells, padded to the width of the data where every row of that is wider."""
    width = usual_width(below)
    if cells[0] == "#" and len(cells) == width + 1:  # a comment sign, then names between spaces
        return cells[1:]
    if width <= len(cells) or len(below) < 2 or any(len(record.cells) == len(cells) for record in below[:20]):
        return cells
    rows = [record.cells for record in below if len(record.cells) == width]
    if any(cell.strip() for row in rows for cell in row[len(cells) :]):
        labels = [row[0].strip() for row in rows]
        is_labelled = len(set(labels)) == len(labels) and (
            labels[:2] == ["1", "2"] or kind_of(labels[0]) == "word"
        )
        lacking = f"The header has {counted(len(cells), 'name')} for {width:,} columns"
        if width == len(cells) + 1 and is_labelled:  # as R writes a table
            notes.append(
                f"{lacking}, so the first column was taken for row labels. Check that the names fit."
            )
            return ["", *cells]
        notes.append(f"{lacking}, so the names went to the first columns. Check that they fit.")
    return cells + [""] * (width - len(cells))
