"""The lines below the header → columns. Arrow parses a regular body, and the csv module any other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sgdlab.limits import MB
from sgdlab.tables.reading.options import Mark
from sgdlab.tables.reading.plain import plain_type
from sgdlab.tables.reading.records import Record, first_lines, read_records, spread

# From this size on, it pays to let the parser convert the columns that a sample shows to be plain.
LARGE = 4 * MB


@dataclass
class Body:
    columns: list[pa.ChunkedArray]
    lines: np.ndarray  # where each row starts
    parsed_with: Mark | None = None
    empty: int = 0  # rows already left out
    too_long: list[int] = field(default_factory=list)  # lines left out
    too_short: list[int] = field(default_factory=list)
    mended: list[int] = field(default_factory=list)
    multiline: list[int] = field(default_factory=list)

    def records(self, start: int, stop: int) -> list[Record]:
        """A few rows as stripped text."""
        rows = zip(*(column[start:stop].to_pylist() for column in self.columns), strict=True)
        return [
            Record(int(line), ["" if cell is None else str(cell).strip() for cell in row])
            for line, row in zip(self.lines[start:stop], rows, strict=True)
        ]

    def keep(self, rows: np.ndarray) -> None:
        mask = pa.array(rows)
        self.lines = self.lines[rows]
        for i, column in enumerate(self.columns):
            self.columns[i] = column.filter(mask)


def count_lines(text: bytes, offset: int) -> int:
    """Exact where all lines end alike, and at least half the true count otherwise."""
    data = np.frombuffer(text, np.uint8)[offset:]
    blocks = [data[start : start + 2**18] for start in range(0, len(data), 2**18)]
    ends = max(
        sum(np.count_nonzero(block == end) for block in blocks) if end in text else 0 for end in b"\r\n"
    )
    return int(ends) + (len(data) > 0 and text[-1] not in b"\r\n")


def parse_regular(text: bytes, offset: int, lines: range, separator: str, as_text: list[bool]) -> Body | None:
    """The body, provided that each line is one row with a cell for every column."""
    attempts: list[tuple[list[pa.DataType], Mark | None]] = [([pa.string()] * len(as_text), None)]
    if len(text) > LARGE and not all(as_text):
        attempts.insert(0, _plan_types(text, offset, separator, as_text))
    names = [str(i) for i in range(len(as_text))]
    for types, mark in attempts:
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(text)[offset:]),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=len(text) > MB, block_size=max(MB, 1000 * len(names))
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
        except pa.ArrowInvalid as error:
            if "conversion error" in str(error):
                continue
            return None
        if table.num_rows != len(lines):  # a quote spans lines, rightly or not
            return None
        return Body(table.columns, np.arange(lines.start, lines.stop, dtype=np.int32), mark)
    return None


def _plan_types(
    text: bytes, offset: int, separator: str, as_text: list[bool]
) -> tuple[list[pa.DataType], Mark]:
    """The type to parse each column as, judged by lines from all over the file."""
    sample = first_lines(text, offset, most=20, size=2**14)
    for start in np.linspace(offset, max(len(text) - 500, offset), 24, dtype=int):
        sample += first_lines(text, int(start), most=40 if start > len(text) - 600 else 8, size=2**16)[1:]
    rows = [record.cells for record in read_records(sample, separator) if len(record.cells) == len(as_text)]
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


def parse_records(records: Iterable[Record], width: int) -> Body:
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
