"""The rows below the header, with a log of the lines that were odd."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sgdlab.tables.reading.options import Mark
from sgdlab.tables.reading.text.records import Record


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

    @classmethod
    def joined(cls, parts: list["Body"], width: int) -> "Body":
        """Consecutive parts, whose columns are text, as one."""
        return cls(
            [
                pa.chunked_array([c for part in parts for c in part.columns[i].chunks], pa.string())
                for i in range(width)
            ],
            np.concatenate([np.empty(0, np.int32), *(part.lines for part in parts)]),
            empty=sum(part.empty for part in parts),
            too_long=[line for part in parts for line in part.too_long],
            too_short=[line for part in parts for line in part.too_short],
            mended=[line for part in parts for line in part.mended],
            multiline=[line for part in parts for line in part.multiline],
        )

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
