"""A file → its grid of cells → a table with typed columns."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from sgdlab.files import Source, read_bytes
from sgdlab.tables.reading.grid import MOST_UNCOPIED_COLUMNS, Grid
from sgdlab.tables.reading.notes import column_notes
from sgdlab.tables.reading.options import ColumnFormat, ReadOptions
from sgdlab.tables.reading.text.decoding import as_utf8
from sgdlab.tables.reading.text.delimited import read_delimited
from sgdlab.tables.reading.values.cells import is_text
from sgdlab.tables.reading.values.column import Column, Habits
from sgdlab.tables.reading.values.convert import as_strings, convert_column
from sgdlab.tables.reading.values.dates import holds_dates_as_numbers
from sgdlab.tables.reading.workbook import OLD_EXCEL, ZIP, read_sheet
from sgdlab.training.threads import map_in_threads


@dataclass(frozen=True, eq=False)
class Table:
    """A table, and everything that was decided in reading it."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)  # what was skipped, decided or changed
    options: ReadOptions = field(default_factory=ReadOptions)  # reads the same table again
    sheets: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)  # no row decided their decimal mark or date order
    units: dict[str, str] = field(default_factory=dict)


def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    """Read delimited text, a workbook or Parquet from a path, bytes or a binary file.

    The format is recognised from the content. Whatever `options` leaves open is decided here, and told
    in the table's `notes`. A file that cannot be used raises `InputError`.
    """
    options, notes = options or ReadOptions(), list[str]()
    grid = _read_grid(source, options, notes, as_typed=False)
    columns = dict(zip(grid.names, _convert(grid, options.formats_of(grid.names)), strict=True))
    remarks: dict[str, list[str]] = {}
    for name, column in sorted(columns.items(), key=lambda item: not item[1].ambiguous):
        for remark in column.remarks:
            remarks.setdefault(remark, []).append(name)
    return Table(
        _frame({name: column.values for name, column in columns.items()}),
        notes + column_notes(remarks),
        replace(grid.options, columns={name: column.format for name, column in columns.items()}),
        grid.sheets,
        [name for name, column in columns.items() if column.ambiguous],
        {name: unit for name, column in columns.items() if (unit := column.unit or grid.units.get(name))},
    )


def read_cells(source: Source, options: ReadOptions | None = None) -> pd.DataFrame:
    """The rows and columns of `read_table`, with each cell as the text that was typed; blanks are missing.

    The numbers and dates that a Parquet file stores as such stay what they are.
    """
    grid = _read_grid(source, options or ReadOptions(), [], as_typed=True)
    cells = {}
    for name in grid.names:
        column = grid.columns.pop(0)
        if not is_text(column):
            cells[name] = convert_column(column, ColumnFormat()).values
        elif pa.types.is_dictionary(column.type):
            cells[name] = column.to_pandas().array
        else:
            cells[name] = as_strings(column)
    return _frame(cells)


def _read_grid(source: Source, options: ReadOptions, notes: list[str], *, as_typed: bool) -> Grid:
    data = read_bytes(source)
    if data.startswith(b"PAR1") and b"\0" in data[:1000] + data[-8:]:  # a header may start with PAR1 too
        from sgdlab.tables.reading.parquet import read_parquet  # slow to import

        return read_parquet(data, notes)
    if data.startswith((ZIP, OLD_EXCEL)):
        data, sheet, sheets = read_sheet(data, options.sheet, notes)
        grid = read_delimited(data, replace(options, separator=","), notes, as_typed=as_typed)
        decided = replace(grid.options, sheet=sheet, encoding=None, separator=None)
        return replace(grid, options=decided, sheets=sheets)
    data, encoding = as_utf8(data, options.encoding, notes)
    return read_delimited(data, replace(options, sheet=None, encoding=encoding), notes, as_typed=as_typed)


def _convert(grid: Grid, wanted: list[ColumnFormat]) -> list[Column]:
    """Convert each column by itself, then settle the undecided ones by the habits of the rest."""
    habits = Habits(grid.options.separator if len(wanted) > 1 else None)

    def convert(i: int) -> Column:
        column = convert_column(grid.columns[i], wanted[i], habits, grid.parsed_with)
        if not wanted[i].kind and holds_dates_as_numbers(grid.names[i], column):
            column = convert_column(grid.columns[i], ColumnFormat("date"))
            column.remarks.append("read as dates, since the name says so")
        if _gave_way(wanted[i], column.format):
            column.remarks.append("the cells cannot be read in the format asked for")
        if not column.undecided:
            grid.columns[i] = None  # frees the cells
        return column

    columns = map_in_threads(convert, range(len(wanted)), work=20 * len(grid.columns[0]))
    decided = [column.format for column in columns if not column.undecided]
    habits = Habits(
        habits.separator, _commonest([f.decimal for f in decided]), _commonest([f.day_first for f in decided])
    )
    return [convert(i) if column.undecided else column for i, column in enumerate(columns)]


def _gave_way(wanted: ColumnFormat, found: ColumnFormat) -> bool:
    return {wanted.decimal, found.decimal} == {".", ","} or {wanted.day_first, found.day_first} == {
        True,
        False,
    }


def _commonest(choices: list[Any]) -> Any:
    counts = Counter(choice for choice in choices if choice is not None)
    return max(counts, key=counts.__getitem__, default=None)


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(columns, copy=len(columns) > MOST_UNCOPIED_COLUMNS)
    if frame.size > 500_000:
        pa.default_memory_pool().release_unused()
    return frame
