"""Text → rows of cells with their line numbers, forgiving of stray quotes."""

import codecs
import csv
import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.limits import MAX_COLUMNS
from sgdlab.phrases import quoted
from sgdlab.tables.reading.notes import on_lines

LONGEST_LINE = 2**22
MOST_LINES_IN_A_ROW = 5000


class Record(NamedTuple):
    line: int
    cells: list[str]
    lines: int = 1  # more where a quoted cell holds line breaks
    mended: bool = False  # its quotes broke the rules

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]


def start_of(text: bytes) -> int:
    """The offset of the first line, which is after any byte-order mark."""
    return len(codecs.BOM_UTF8) if text.startswith(codecs.BOM_UTF8) else 0


def lines_of(text: bytes, offset: int = 0) -> Iterator[str]:
    """The lines from a byte offset on, each with its own line end."""
    stream = io.BytesIO(text)
    stream.seek(offset or start_of(text))
    reader = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    while line := reader.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(
                f"A line is longer than {LONGEST_LINE:,} characters. "
                f"A table has one row on each line and at most {MAX_COLUMNS:,} columns."
            )
        yield line


def first_lines(text: bytes, offset: int = 0, most: int = 400, size: int = 2**18) -> list[str]:
    """Enough lines to judge the layout by: up to `most`, but fewer once they pass `size` characters."""
    lines = []
    for line in islice(lines_of(text, offset), most):
        lines.append(line)
        size -= len(line)
        if size < 0 and len(lines) >= most // 40:
            break
    return lines


def read_records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    """Split lines into cells. A quote that is never properly closed affects its own line alone."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    unread, put_back, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := put_back.popleft() if put_back else next(unread, ""):
            taken.append(line)
            if len(taken) > MOST_LINES_IN_A_ROW:
                raise csv.Error
            yield line

    number = first_line
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield Record(number, cells, len(taken))
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # The lines that the quote swallowed get another turn; if many, each by itself, to bound the work.
            alone = len(taken) - 1 if len(taken) > 10 else 1
            for i, line in enumerate(taken[:alone]):
                is_broken = i == 0 or line.count('"') % 2 == 1
                yield Record(number + i, _mended(line.rstrip("\r\n"), separator), mended=is_broken)
            number += alone
            put_back.extendleft(reversed(taken[alone:]))
            taken.clear()


def _mended(line: str, separator: str) -> list[str]:
    escape = "\\" if '\\"' in line and separator != "\\" else None
    try:
        cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True, escapechar=escape))
    except csv.Error:  # a cell longer than the csv module allows
        return line.split(separator)
    if not cells or not cells[-1].endswith("\n"):
        return cells
    return [*cells[:-1], *f'"{cells[-1][:-1]}'.split(separator)]  # the open quote is a plain character


def usual_width(records: Iterable[Record]) -> int:
    """The number of fields that accounts for most cells."""
    rows = Counter(len(record.cells) for record in records)
    return max(rows, key=lambda width: (rows[width] > 1, rows[width] * width), default=0)


def spread(items: list, most: int) -> list:
    """At most `most` items, taken evenly."""
    return items[:: -(-len(items) // most) or 1]


def describe_lines(records: list[Record], side: str, lines: Sequence[int] | None = None) -> str:
    """The lines on one side of the table, with the text of the first few."""
    texts = ", ".join(quoted(" ".join(record.filled[:9]), 60) for record in records[:3])
    lines = [record.line for record in records] if lines is None else lines
    return f"{on_lines(lines)} {side} the table: {texts}{' and more' if len(lines) > 3 else ''}"
