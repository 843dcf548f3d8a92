"""Text in blocks of whole lines, which Arrow can parse side by side."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sgdlab.limits import MB
from sgdlab.tables.reading.options import Mark

BLOCK_BYTES = 2 * MB


class Block(NamedTuple):
    start: int
    end: int
    lines: range


def cut_blocks(text: bytes, start: int, line: int, width: int) -> list[Block]:
    """The blocks from byte `start`, which begins `line`, to the end."""
    blocks = []
    while start < len(text):
        end = text.find(b"\n", start + max(BLOCK_BYTES, 500 * width)) + 1 or len(text)
        blocks.append(Block(start, end, range(line, line + _count_lines(text, start, end))))
        start, line = end, blocks[-1].lines.stop
    return blocks


def _count_lines(text: bytes, start: int, end: int) -> int:
    data = np.frombuffer(text, np.uint8)[start:end]
    is_end = data == ord("\n")
    if text.find(b"\r", start, end) >= 0:
        is_end[:-1] |= (data[:-1] == ord("\r")) & ~is_end[1:]
    return int(np.count_nonzero(is_end[:-1])) + 1


def has_quotes(text: bytes, block: Block) -> bool:
    return text.find(b'"', block.start, block.end) >= 0


def parse_block(
    text: bytes, block: Block, separator: str, types: list[pa.DataType], mark: Mark = "."
) -> list[pa.ChunkedArray] | None:
    """The block's columns, provided that each line is one row and every cell has its column's type."""
    start, end, lines = block
    last_line = max(text.rfind(b"\n", start, end - 1), start)
    if text.count(b'"', last_line, end) % 2:  # the block may end inside a cell
        return None
    names = [str(i) for i in range(len(types))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:end]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=end - start + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                decimal_point=mark,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if table.num_rows == len(lines) else None  # fewer where a quote spans lines
