"""The decisions of the reader that a user may overrule."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sgdlab.errors import InputError

Kind = Literal["number", "date", "text"]
Mark = Literal[".", ","]


@dataclass(frozen=True, repr=False)
class ColumnFormat:
    """How one column is written. None leaves the decision to the reader.

    `decimal` and `day_first` settle cells that read both ways, such as 1,234 and 03/04/2021.
    They give way, with a note, in a column whose cells can only be read the other way.
    """

    kind: Kind | None = None
    decimal: Mark | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        for name, choices in (
            ("kind", ("number", "date", "text", None)),
            ("decimal", (".", ",", None)),
            ("day_first", (True, False, None)),
        ):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")

    def __repr__(self) -> str:
        return _call_that_rebuilds(self)


@dataclass(frozen=True, repr=False)
class ReadOptions:
    """How a file is laid out. None leaves the decision to the reader.

    `header_line` counts from 1, and 0 means that there is no header. A `separator` of " " stands for
    any run of spaces. The names in `columns` match whatever their case and padding; others are ignored.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    keep_footer: bool = False
    columns: Mapping[str, ColumnFormat] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", dict(self.columns))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"The separator must be one character such as , or ;, not {self.separator!r}.")
        if self.header_line is not None and (not isinstance(self.header_line, int) or self.header_line < 0):
            raise InputError(f"The header line counts from 1, or is 0 for none; not {self.header_line!r}.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                b"text".decode(self.encoding, "replace")  # refuses codecs that are not for text, such as zip
            except (LookupError, ValueError):
                raise InputError(f"{self.encoding!r} is not a text encoding. Try utf-8 or cp1252.") from None

    def __repr__(self) -> str:
        return _call_that_rebuilds(self)

    def formats_of(self, names: list[str]) -> list[ColumnFormat]:
        """The format asked for each of the named columns."""
        loosely = {name.strip().casefold(): wanted for name, wanted in self.columns.items()}
        undecided = ColumnFormat()
        return [self.columns.get(name) or loosely.get(name.casefold(), undecided) for name in names]


def _call_that_rebuilds(value: Any) -> str:
    default = type(value)()
    changed = [f.name for f in fields(value) if getattr(value, f.name) != getattr(default, f.name)]
    return f"{type(value).__name__}({', '.join(f'{name}={getattr(value, name)!r}' for name in changed)})"
