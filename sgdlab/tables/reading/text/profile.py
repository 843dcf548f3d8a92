"""What a row of data looks like, which tells it from the titles, headers and notes around it."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from sgdlab.tables.reading.text.records import Record, spread, usual_width
from sgdlab.tables.reading.values.spellings import is_currency, kind_of, number_spelling

_NOT_VALUES = ("blank", "missing", "word")


@dataclass(frozen=True)
class Profile:
    width: int
    filled: float  # cells in a typical row
    kinds: dict[int, str]  # the columns of values, or those at both ends of a wide table
    sample: list[Record]

    @classmethod
    def of(cls, records: list[Record]) -> "Profile":
        width = usual_width(records)
        rows = [record for record in records if len(record.cells) == width]
        rows = spread(rows[max(len(rows) // 3, len(rows) > 1) :], 12)  # titles are at the top
        kinds = {}
        for column in sorted({*range(width)[:20], *range(width)[-20:]}):
            seen = Counter(_kind_with_unit(row.cells[column].strip()) for row in reversed(rows))
            kind = next((kind for kind, _ in seen.most_common() if kind not in _NOT_VALUES), None)
            if kind and seen[kind] >= seen["word"]:
                kinds[column] = kind
        return cls(width, median(len(row.filled) for row in rows), kinds, rows)

    def values(self, record: Record) -> list[str]:
        """The record's cells in the columns of values."""
        return [record.cells[column].strip() if column < len(record.cells) else "" for column in self.kinds]

    def tally(self, record: Record) -> tuple[int, int]:
        """How many of those cells are values of their column's kind, and how many are something else."""
        found = list(map(_kind_with_unit, self.values(record)))
        fitting = sum(a == b for a, b in zip(found, self.kinds.values(), strict=True))
        return fitting, len(found) - fitting - found.count("blank") - found.count("missing")

    def is_wide(self, record: Record) -> bool:
        """Whether the record has too many cells for a title."""
        filled = len(record.filled)
        if filled == 1:
            return len(record.cells) == self.width and self.filled < 2
        return filled >= self.filled / 2 or (len(record.cells) == self.width and filled > 2)

    def has_names(self, record: Record) -> bool:
        """Whether the record has different words, and no values, in two or more columns of values."""
        fitting, strange = self.tally(record)
        return not fitting and strange > 1 and len(set(self.values(record)) - {""}) > 1


def _kind_with_unit(cell: str) -> str:
    """So that 900 nm or 25% above bare numbers stands out as a name."""
    if spelling := number_spelling(cell):
        return "number" if is_currency(spelling.unit) else f"number{spelling.unit}"
    return kind_of(cell)
