"""A converted column, and the habits of its file that settle what its own cells leave open."""

from dataclasses import dataclass, field
from typing import Any

from sgdlab.tables.reading.options import ColumnFormat, Mark

DECIMAL_COMMA = "the comma is the decimal mark"


@dataclass
class Column:
    values: Any  # a NumPy or pandas array
    format: ColumnFormat
    remarks: list[str] = field(default_factory=list)
    unit: str = ""
    undecided: bool = False  # its own cells read both ways
    ambiguous: bool = False  # and so the user should be asked


@dataclass(frozen=True)
class Habits:
    """What the separator and the other columns show."""

    separator: str | None = None
    decimal: Mark | None = None
    day_first: bool | None = None
