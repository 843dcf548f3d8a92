"""Read the table in a file, however it was exported.

source      bytes in, as UTF-8 text; workbook and parquet open the other formats
delimited   text → a grid of cells: separator, header, parsing (in blocks), then footer
    columns     cells → a column: plain numbers at once, others by numbers and dates, the rest as text
table       the two public calls, which join those steps
"""

from sgdlab.tables.reading.options import ColumnFormat, ReadOptions
from sgdlab.tables.reading.table import Table, read_cells, read_table

__all__ = ["ColumnFormat", "ReadOptions", "Table", "read_cells", "read_table"]
