"""Read the table in a file, however it was exported.

source      bytes in, as UTF-8 text; workbook and parquet open the other formats
delimited   text → a grid of cells, helped by records, separator, header and footer
columns     cells → numbers, dates or text, helped by spellings, numbers and dates
table       the two public calls, which join those steps
"""

from sgdlab.tables.reading.options import ColumnFormat, ReadOptions
from sgdlab.tables.reading.table import Table, read_cells, read_table

__all__ = ["ColumnFormat", "ReadOptions", "Table", "read_cells", "read_table"]
