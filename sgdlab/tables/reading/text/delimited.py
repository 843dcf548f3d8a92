"""Delimited text → a grid: the table alone, with a note on every line that was left out."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.errors import InputError
from sgdlab.phrases import counted
from sgdlab.tables.reading.grid import Grid, clean_name, distinct_names, require_room
from sgdlab.tables.reading.notes import on_lines
from sgdlab.tables.reading.options import ReadOptions
from sgdlab.tables.reading.text.body import Body
from sgdlab.tables.reading.text.footer import count_data_rows
from sgdlab.tables.reading.text.header import Header, find_header
from sgdlab.tables.reading.text.parsing import parse_body
from sgdlab.tables.reading.text.records import (
    Record,
    describe_lines,
    first_lines,
    lines_of,
    read_records,
    start_of,
)
from sgdlab.tables.reading.text.separator import SEPARATOR_NAMES, declared_separator, find_separator
from sgdlab.tables.reading.values.cells import PADDING, is_text
from sgdlab.tables.reading.values.spellings import kind_of

_NOT_A_TABLE = {
    "JSON": re.compile(rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])'),
    "HTML or XML": re.compile(rb"\s*<(!doctype|\?xml|html|table)", re.IGNORECASE),
}
_BLANK_START = re.compile(rb"[\s,;]*[\r\n]")


def read_delimited(text: bytes, options: ReadOptions, notes: list[str], *, as_typed: bool) -> Grid:
    """The table in UTF-8 text. With `as_typed`, every column stays text."""
    for name, start in _NOT_A_TABLE.items():
        if start.match(text, start_of(text), 1000):
            raise InputError(f"The file holds {name}, not a table. Save it as CSV, Excel or Parquet.")
    blank = _BLANK_START.match(text, start_of(text))
    head = first_lines(text, blank.end() if blank else 0) or [""]
    declared = declared_separator(head[0])
    separator = options.separator or declared or find_separator(head)

    first = _first_records(text, separator, options.header_line or 0)
    if declared:
        first = [record for record in first if not declared_separator(separator.join(record.cells))]
    if not first:
        raise InputError("The file holds no cells. Export the table again.")
    require_room(0, max(len(record.cells) for record in first))
    header = find_header(first, options.header_line, notes)

    wanted = options.formats_of([clean_name(cell) for cell in header.cells])
    # Arrow splits neither at runs of spaces nor before a padded quote, and it knows no broken quotes.
    is_tidy = separator.isascii() and separator != " " and f'{separator} "' not in "".join(head)
    is_tidy &= not any(record.mended for record in first if record.line >= header.first_data_line)
    as_text = [as_typed or format.kind == "text" for format in wanted]
    body = parse_body(text, header.first_data_line, separator, as_text, is_tidy=is_tidy)
    _drop_rows(body, header, options.keep_footer, notes)
    if separator != "," and len(body.columns) > 1:
        notes.insert(0, f"The cells are separated by {SEPARATOR_NAMES.get(separator, repr(separator))}.")

    used = [i for i, cell in enumerate(header.cells) if clean_name(cell) or _has_content(body.columns[i])]
    if unused := len(header.cells) - len(used):
        notes.append(f"Left out {counted(unused, 'empty column')} without a name.")
    names = distinct_names([header.cells[i] for i in used], notes)
    units = {
        name: header.units[i] for name, i in zip(names, used, strict=True) if any(header.units[i : i + 1])
    }
    decided = replace(options, separator=separator, header_line=header.line)
    return Grid(names, [body.columns[i] for i in used], decided, body.parsed_with, units=units)


def _first_records(text: bytes, separator: str, header_line: int) -> list[Record]:
    """Enough records that are not blank to find the header among."""
    first: list[Record] = []
    cells = 0
    for record in read_records(islice(lines_of(text), min(header_line, len(text)) + 100_000), separator):
        if any(map(str.strip, record.cells)) and (len(first) < 1000 or record.line >= header_line):
            first.append(record)
            cells += len(record.cells)
            is_enough = (len(first) >= 40 and cells > 2000) or cells > 200_000
            if is_enough and len(first) > 3 and first[-3].line > header_line:
                break
    return first


def _drop_rows(body: Body, header: Header, keep_footer: bool, notes: list[str]) -> None:
    if (empty := _rows_that_equal(body, [""] * len(header.cells))).any():
        body.empty += int(empty.sum())
        body.keep(~empty)
    is_worded = any(kind_of(cell.strip()) == "word" for cell in header.cells)
    if is_worded and (repeats := _rows_that_equal(body, header.cells)).any():
        notes.append(f"Skipped the header where it is repeated, on {on_lines(body.lines[repeats].tolist())}.")
        body.keep(~repeats)
    if len(body.too_long) > len(body.lines):
        raise InputError(
            f"Most rows have more cells than the header's {len(header.cells):,}: {on_lines(body.too_long)}. "
            "Put quotes around cells that hold the separator, or choose another separator or header line."
        )
    if not len(body.lines):
        raise InputError("The table has a header but no rows. Add rows, or say that it has no header.")

    end = np.inf
    if not keep_footer and (rows := count_data_rows(body, header)) < len(body.lines):
        notes.append(
            f"Skipped {describe_lines(body.records(rows, rows + 3), 'below', body.lines[rows:].tolist())}."
        )
        end = body.lines[rows]
        body.columns = [column[:rows] for column in body.columns]
    if body.empty:
        notes.append(f"Skipped {counted(body.empty, 'empty row')}.")
    if body.too_long:
        notes.append(
            f"Left out {counted(len(body.too_long), 'row')} with more than {counted(len(header.cells), 'cell')}, "
            f"on {on_lines(body.too_long)}. Put quotes around any cell that holds the separator."
        )
    for lines, note in (
        (body.too_short, "Too few cells on {}: the last columns count as missing there."),
        (body.mended, "A quote is out of place on {}. Check how the cells there were split."),
        (body.multiline, "A quoted cell runs over several lines, starting on {}."),
    ):
        if in_table := [line for line in lines if line < end]:
            notes.append(note.format(on_lines(in_table)))


def _rows_that_equal(body: Body, cells: list[str]) -> np.ndarray:
    """A mask of the rows with these cells, padding aside. Most tables need only one column looked at."""
    matches = np.ones(len(body.lines), bool)
    pairs = [(column, cell.strip(PADDING)) for column, cell in zip(body.columns, cells, strict=True)]
    for column, cell in pairs:
        if not is_text(column) and (kind_of(cell) != "number" if cell else not column.null_count):
            return ~matches  # a column that was parsed as numbers cannot hold this cell
    for column, cell in pairs:
        matches &= _equals(column, cell)
        if not matches.any():
            break
    return matches


def _equals(column: pa.ChunkedArray, cell: str) -> np.ndarray:
    if not cell and not is_text(column):
        return column.is_null().to_numpy()
    stripped = pc.utf8_trim(column.cast(pa.string()), PADDING)
    return pc.equal(stripped, cell).fill_null(not cell).to_numpy()


def _has_content(column: pa.ChunkedArray) -> bool:
    return column.null_count < len(column) and not _equals(column, "").all()
