"""Read the table in a file, however it was exported.

`table` joins the steps: `text`, `workbook` or `parquet` finds the `grid` of cells in the bytes, and
`values` turns each column of cells into numbers, dates or text.
"""

from sgdlab.tables.reading.options import ColumnFormat, ReadOptions
from sgdlab.tables.reading.table import Table, read_cells, read_table

__all__ = ["ColumnFormat", "ReadOptions", "Table", "read_cells", "read_table"]
