"""The lines below the header → columns, by the quickest parser that reads them rightly.

1. Arrow, converting as it goes the columns that a sample of a large file shows to be plain numbers.
2. Arrow, block by block, with every column as text.
3. The csv module, for the blocks in which not every line is one row with a cell for each column.
"""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sgdlab.limits import MB
from sgdlab.tables.reading.body import Body
from sgdlab.tables.reading.grid import require_room
from sgdlab.tables.reading.options import Mark
from sgdlab.tables.reading.plain import plain_type
from sgdlab.tables.reading.records import Record, first_lines, lines_of, read_records, spread

LARGE = 4 * MB
BLOCK = MB


def parse_body(text: bytes, line: int, separator: str, as_text: list[bool], *, is_tidy: bool) -> Body:
    """The rows from `line` on. Arrow is tried only if the top of the file `is_tidy`."""
    width = len(as_text)
    offset = sum(len(above.encode()) for above in islice(lines_of(text), line - 1))
    lines = range(line, line + _count_lines(text, offset))
    require_room(len(lines), width, len(text))
    if (
        is_tidy
        and len(text) > LARGE
        and not all(as_text)
        and (plan := _plan_types(text, offset, separator, as_text))
    ):
        whole = _parse_with_arrow(text, offset, lines, separator, *plan)
        if whole:
            return whole

    parts = []
    while offset < len(text):
        end = text.find(b"\n", offset + max(BLOCK, 500 * width)) + 1 or len(text)
        block = text[offset:end]
        count = _count_lines(block, 0)
        ends_in_quotes = block.count(b'"', block.rfind(b"\n", 0, -1) + 1) % 2
        types = [pa.string()] * width
        part = (
            _parse_with_arrow(block, 0, range(line, line + count), separator, types)
            if is_tidy and not ends_in_quotes
            else None
        )
        if not part and b'"' in block:  # the block may end inside a cell, so it is no place to stop
            parts.append(_parse_records(read_records(lines_of(text, offset), separator, line), width))
            break
        if not part:
            part = _parse_records(read_records(lines_of(block), separator, line), width)
            count = len(block.splitlines())
        parts.append(part)
        offset, line = end, line + count
    return Body.joined(parts, width)


def _count_lines(text: bytes, offset: int) -> int:
    """Exact where all lines end alike, and at least half the true count otherwise."""
    data = np.frombuffer(text, np.uint8)[offset:]
    blocks = [data[start : start + 2**18] for start in range(0, len(data), 2**18)]
    ends = max(
        sum(np.count_nonzero(block == end) for block in blocks) if end in text else 0 for end in b"\r\n"
    )
    return int(ends) + (len(data) > 0 and text[-1] not in b"\r\n")


def _parse_with_arrow(
    text: bytes, offset: int, lines: range, separator: str, types: list[pa.DataType], mark: Mark | None = None
) -> Body | None:
    """The body, provided that each line is one row and every cell has its column's type."""
    names = [str(i) for i in range(len(types))]
    block_size = max(min(len(text) // 4, MB), 2**17, 1000 * len(names))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[offset:]),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=len(text) > block_size, block_size=block_size
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in text, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                decimal_point=mark or ".",
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(lines):  # a quote spans lines, rightly or not
        return None
    return Body(table.columns, np.arange(lines.start, lines.stop, dtype=np.int32), mark)


def _plan_types(
    text: bytes, offset: int, separator: str, as_text: list[bool]
) -> tuple[list[pa.DataType], Mark] | None:
    """The type to parse each column as, judged by lines from all over the file; None if any is ragged."""
    sample = first_lines(text, offset, most=20, size=2**14)
    for start in np.linspace(offset, max(len(text) - 500, offset), 24, dtype=int):
        sample += first_lines(text, int(start), most=40 if start > len(text) - 600 else 8, size=2**16)[1:]
    rows = [record.cells for record in read_records(sample, separator) if record.cells]
    if not rows or any(len(row) != len(as_text) for row in rows):
        return None
    columns = [
        [row[i] for row in spread(rows, max(20, 200_000 // len(as_text)))] for i in range(len(as_text))
    ]
    plain = [plain_type(cells) for cells in columns]
    marks = [found[1] for found in plain if found]
    mark: Mark = "," if marks.count(",") > marks.count(".") else "."

    types = []
    for cells, found, is_text in zip(columns, plain, as_text, strict=True):
        if found and found[1] in (mark, None) and not is_text and not _may_be_codes(cells):
            types.append(found[0])
        elif len(set(cells)) < len(cells) / 4 and not found:
            types.append(pa.dictionary(pa.int32(), pa.string()))
        else:
            types.append(pa.string())
    return types, mark


def _may_be_codes(cells: list[str]) -> bool:
    """Digits of one length, as in postcodes, may start with a zero elsewhere in the file."""
    lengths = {len(cell) for cell in cells if cell}
    return len(lengths) == 1 and lengths != {1} and re.fullmatch(r"\d+", "".join(cells)) is not None


def _parse_records(records: Iterable[Record], width: int) -> Body:
    """The body of any text. Short rows are padded; rows with too many cells are left out."""
    body = Body([], np.empty(0, np.int32))
    batches, lines = [], [body.lines]
    records = iter(records)
    while batch := list(islice(records, max(50_000 // width, 100))):
        rows = [record for record in batch if _admit(record, width, body)]
        cells = pa.array([cell or None for record in rows for cell in record.cells], pa.string())
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        batches.append([by_column.slice(i * len(rows), len(rows)) for i in range(width)])
        lines.append(np.array([record.line for record in rows], np.int32))
    body.columns = [
        pa.chunked_array([pa.concat_arrays([batch[i] for batch in batches])] if batches else [], pa.string())
        for i in range(width)
    ]
    body.lines = np.concatenate(lines)
    return body


def _admit(record: Record, width: int, body: Body) -> bool:
    """Fit the record to the width, and log what was odd about it."""
    line, cells, lines, mended = record
    if mended:
        body.mended.append(line)
    if lines > 1:
        body.multiline.append(line)
    if len(cells) == width:
        return True
    if not record.filled:
        body.empty += 1
        return False
    if any(map(str.strip, cells[width:])):
        body.too_long.append(line)
        return False
    if len(cells) < width:
        body.too_short.append(line)
    cells[:] = cells[:width] + [""] * (width - len(cells))
    return True
