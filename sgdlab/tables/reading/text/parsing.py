"""The lines below the header → columns, by the quickest parser that reads them rightly.

1. Arrow, converting as it goes the columns that a sample of a large file shows to be plain numbers.
2. Arrow, with every column as text.
3. The csv module, for the blocks in which not every line is one row with a cell for each column.
"""

import re
from collections.abc import Iterable
from itertools import islice
from threading import Event

import numpy as np
import pyarrow as pa

from sgdlab.limits import MB
from sgdlab.tables.reading.grid import require_room
from sgdlab.tables.reading.options import Mark
from sgdlab.tables.reading.text.blocks import Block, cut_blocks, has_quotes, parse_block
from sgdlab.tables.reading.text.body import Body
from sgdlab.tables.reading.text.records import Record, first_lines, lines_of, read_records, spread, start_of
from sgdlab.tables.reading.values.plain import plain_type
from sgdlab.training.threads import map_in_threads

LARGE = 4 * MB


def parse_body(text: bytes, line: int, separator: str, as_text: list[bool], *, is_tidy: bool) -> Body:
    """The rows from `line` on. Arrow is tried only if the top of the file `is_tidy`."""
    width = len(as_text)
    offset = start_of(text) + sum(len(above.encode()) for above in islice(lines_of(text), line - 1))
    blocks = cut_blocks(text, offset, line, width)
    rows = sum(len(block.lines) for block in blocks)
    require_room(rows, width, len(text), is_typed=True)
    if is_tidy and len(text) > LARGE:
        plan = _plan_types(text, offset, separator, as_text)
        if plan and (body := _parse_typed(text, blocks, separator, *plan)):
            return body
    require_room(rows, width, len(text))

    def parse(block: Block) -> list[pa.ChunkedArray] | None:
        return parse_block(text, block, separator, [pa.string()] * width) if is_tidy else None

    parts = []
    for block, columns in zip(blocks, map_in_threads(parse, blocks, len(text)), strict=True):
        if columns:
            parts.append(Body(columns, np.arange(block.lines.start, block.lines.stop, dtype=np.int32)))
            continue
        # With quotes about, the block may end inside a cell, so the csv module goes on to the end.
        to_the_end = has_quotes(text, block)
        lines = islice(lines_of(text, block.start), None if to_the_end else len(block.lines))
        parts.append(_parse_records(read_records(lines, separator, block.lines.start), width))
        if to_the_end:
            break
    return Body.joined(parts, width)


def _parse_typed(
    text: bytes, blocks: list[Block], separator: str, types: list[pa.DataType], mark: Mark
) -> Body | None:
    """The body, if all blocks have these types. Numbers go straight to the arrays that the frame keeps."""
    lines = np.arange(blocks[0].lines.start, blocks[-1].lines.stop, dtype=np.int32)
    numbers = {
        i: np.empty(len(lines), t.to_pandas_dtype()) for i, t in enumerate(types) if pa.types.is_primitive(t)
    }
    gaps = {i: np.zeros(len(lines), bool) for i in numbers}
    failed = Event()

    def parse(block: Block) -> list[list[pa.Array]]:
        columns = None if failed.is_set() else parse_block(text, block, separator, types, mark)
        if not columns:
            failed.set()
            return []
        rows = slice(block.lines.start - lines[0], block.lines.stop - lines[0])
        for i in numbers:
            if columns[i].null_count:
                gaps[i][rows] = columns[i].is_null().to_numpy()
                columns[i] = columns[i].fill_null(0)
            numbers[i][rows] = columns[i].to_numpy()
        return [[] if i in numbers else column.chunks for i, column in enumerate(columns)]

    parts = map_in_threads(parse, blocks, len(text))
    if failed.is_set():
        return None
    columns = [
        pa.chunked_array([pa.array(numbers[i], mask=gaps[i] if gaps[i].any() else None)])
        if i in numbers
        else pa.chunked_array([chunk for part in parts for chunk in part[i]])
        for i in range(len(types))
    ]
    return Body(columns, lines, mark)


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
        distinct = len(set(cells)) / len(cells)
        if found and found[1] in (mark, None) and not is_text and not _may_be_codes(cells):
            types.append(found[0])
        elif (is_text and distinct < 0.9) or (not found and distinct < 0.25):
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
