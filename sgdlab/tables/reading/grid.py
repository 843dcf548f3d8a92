"""A table's cells before they are given types: what every file format is read into."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa

from sgdlab.errors import InputError
from sgdlab.limits import MAX_COLUMNS, MAX_UNPACKED_BYTES, MB, USE_LESS, require_memory
from sgdlab.phrases import listing
from sgdlab.tables.reading.options import Mark, ReadOptions
from sgdlab.tables.reading.values.cells import FORMULA_GUARD, PADDING

# Copying joins the columns into blocks, without which pandas is slow on a wide frame.
MOST_UNCOPIED_COLUMNS = 100


@dataclass
class Grid:
    names: list[str]
    columns: list[pa.ChunkedArray]  # text, unless the file or the parser has already typed them
    options: ReadOptions
    parsed_with: Mark | None = None  # the decimal mark of the columns that the parser typed
    sheets: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)


def require_room(rows: int, columns: int, text_bytes: int = 0, *, is_typed: bool = False) -> None:
    """A cell is held twice for a moment, unless the parser types it straight into the frame's array."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Remove some, or swap rows and columns if each column is one observation."
        )
    what = f"A table of {rows:,} rows and {columns:,} columns"
    bytes_per_cell = 8 if is_typed and columns <= MOST_UNCOPIED_COLUMNS else 16
    require_memory(rows * (columns + 1) * bytes_per_cell + text_bytes, what, USE_LESS)


def require_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES // MB:,} MB. "
            "Use fewer rows or columns."
        )


def clean_name(cell: str) -> str:
    lines = unicodedata.normalize("NFC", cell).strip(PADDING).splitlines()
    name = " ".join(filter(None, map(str.strip, lines)))
    return re.sub(FORMULA_GUARD, r"\1", name)


def distinct_names(cells: list[str], notes: list[str]) -> list[str]:
    """A name for every column: blank ones are numbered, and a second q becomes q_2."""
    given = [clean_name(cell) for cell in cells]
    taken, seen = set(given), Counter[str]()
    names = []
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"column_{position}"
        seen[stem] += 1
        if not cell or seen[stem] > 1:
            while name in taken:
                seen[stem] = max(seen[stem], 2) + (f"{stem}_{max(seen[stem], 2)}" in taken)
                name = f"{stem}_{seen[stem]}"
        taken.add(name)
        names.append(name)
    if any(given) and (made := [name for name, cell in zip(names, given, strict=True) if name != cell]):
        notes.append(f"Columns with a blank or repeated name are called {listing(made)}.")
    return names
