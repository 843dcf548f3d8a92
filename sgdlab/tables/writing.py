"""A frame → CSV or .xlsx that opens right in a spreadsheet, where no cell can become a formula."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sgdlab.errors import InputError
from sgdlab.phrases import quoted
from sgdlab.tables.reading import ColumnFormat
from sgdlab.tables.reading.values.cells import is_text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_LENGTH = 1_048_576, 16_384, 32_767
_BLOCK_CELLS = 250_000
_FORMULA = r"^'*\s*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+][$€£]?(\s*|[\d.,\s]+([eE][-+]?\d+)?\s?[%$€£]?)\s*$"
_SHEET = "xl/worksheets/sheet1.xml"
_UNIX_DAY = 25_569  # 1 January 1970, as Excel counts days
_FIRST_DAY = 61  # 1 March 1900; Excel has no dates before 1900 and miscounts its first two months
_EXACT = 10**15  # Excel keeps 15 digits


def write_csv(frame: pd.DataFrame, file: BinaryIO) -> None:
    """Write comma-separated UTF-8, with the byte-order mark that Excel needs to show accents.

    Text that a spreadsheet would run, such as =1+1, gets a leading apostrophe. `read_table` removes it.
    """
    names = _guarded(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    file.write(codecs.BOM_UTF8)
    for start, columns in _blocks(frame):
        table = pa.table([_guarded(column) if is_text(column) else column for column in columns], names)
        block = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table, block, pyarrow.csv.WriteOptions(include_header=start == 0))
        file.write(block.getvalue())


def write_xlsx(
    frame: pd.DataFrame, file: BinaryIO, formats: Mapping[str, ColumnFormat] | None = None
) -> None:
    """Write a workbook of one sheet. Text stays text, except for plain numbers such as -3.5 or 0,37.

    `formats`, as in `table.options.columns`, tells which columns are codes and what 1,234 means.
    """
    _require_fit_in_excel(frame)
    names = [str(name) for name in frame.columns]
    marks = [_decimal_mark(frame.iloc[:, i], (formats or {}).get(name)) for i, name in enumerate(names)]
    # XlsxWriter makes the workbook, but takes seconds per million cells, so Arrow spells out the rows.
    empty = zipfile.ZipFile(_empty_workbook(names, len(frame)))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for part in empty.namelist():
            if part != _SHEET:
                book.writestr(part, empty.read(part))
        head, tail = re.split(rb'<row r="2".*(?=</sheetData>)', empty.read(_SHEET), flags=re.DOTALL)
        with book.open(_SHEET, "w") as sheet:
            sheet.write(head)
            for start, columns in _blocks(frame):
                sheet.write(_rows_as_xml(columns, marks, first_row=start + 2))
            sheet.write(tail)


def _blocks(frame: pd.DataFrame) -> Iterator[tuple[int, list[pa.ChunkedArray]]]:
    """The columns as numbers, dates, booleans or text, a few rows at a time."""
    columns = [_as_arrow(column) for _, column in frame.items()]
    step = max(_BLOCK_CELLS // max(len(columns), 1), 500)
    for start in range(0, max(len(frame), 1), step):
        block = [column[start : start + step] for column in columns]
        yield start, [column.cast(pa.string()) if _holds_text(column.type) else column for column in block]


def _as_arrow(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    elif column.dtype.kind not in "biufM" and not _is_text_category(column):
        column = column.astype("str")
    values = pa.array(column, from_pandas=True)
    if pa.types.is_timestamp(values.type):
        for unit, shorter in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.all(pc.equal(values, pc.floor_temporal(values, unit=unit)), min_count=0).as_py():
                values = values.cast(shorter)
                break
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _is_text_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == "str"


def _holds_text(dtype: pa.DataType) -> bool:
    return pa.types.is_dictionary(dtype) or pa.types.is_large_string(dtype)


def _guarded(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    risky = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _SIGNED_NUMBER))
    return pc.if_else(risky, _join("'", texts), texts)


def _join(*parts: str | pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*parts, "")


def _require_fit_in_excel(frame: pd.DataFrame) -> None:
    if len(frame) >= EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {EXCEL_ROWS - 1:,} rows and {EXCEL_COLUMNS:,} columns, "
            f"and this table has {len(frame):,} and {frame.shape[1]:,}. Save it as CSV instead."
        )
    for name, column in frame.items():
        is_long = column.dtype.kind == "O" and (column.astype("str").str.len() > EXCEL_CELL_LENGTH).any()
        if is_long or len(str(name)) > EXCEL_CELL_LENGTH:
            raise InputError(
                f"An Excel cell holds {EXCEL_CELL_LENGTH:,} characters, and one in column "
                f"{quoted(str(name))} has more. Save the table as CSV instead."
            )


def _decimal_mark(column: pd.Series, known: ColumnFormat | None) -> str | None:
    """The decimal mark of the numbers that are typed in a column of text; None if it has none."""
    if column.dtype.kind != "O" or (known and known.kind in ("text", "date")):
        return None
    if known and known.decimal:
        return known.decimal
    is_decimal_comma = column.astype("str").str.fullmatch(r"\s*-?(0,\d+|\d+,(\d\d?|\d{4,}))\s*")
    return "," if is_decimal_comma.any() else "."


def _empty_workbook(names: list[str], rows: int) -> io.BytesIO:
    """A workbook with the header, and with placeholders that declare the date styles and the last row."""
    import xlsxwriter  # slow to import

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(names) - 1, 0), 18)
        for i, name in enumerate(names or [""]):
            sheet.write_string(0, i, name, bold)
        for i, style in enumerate(("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")):  # styles 2 and 3, after bold
            sheet.write_blank(1, i, None, book.add_format({"num_format": style}))
        if rows > 1:
            sheet.write_blank(rows, 0, None, bold)
    return file


def _rows_as_xml(columns: list[pa.ChunkedArray], marks: list[str | None], first_row: int) -> bytes:
    from xlsxwriter.utility import xl_col_to_name

    rows = pa.array(np.arange(len(columns[0]) if columns else 0) + first_row).cast(pa.string())
    cells = [
        _join(f'<c r="{xl_col_to_name(i)}', rows, '"', _cell_content(column, mark), "</c>").fill_null("")
        for i, (column, mark) in enumerate(zip(columns, marks, strict=True))
    ]
    return "".join(_join('<row r="', rows, '">', *cells, "</row>").to_pylist()).encode()


def _cell_content(column: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray:
    """Each cell's XML after its address: as a value where Excel can hold one, or else as text."""
    text, attributes = column.cast(pa.string()), ""
    if pa.types.is_boolean(column.type):
        value, is_value, attributes = column.cast(pa.int8()), column.is_valid(), ' t="b"'
    elif pa.types.is_temporal(column.type):
        microseconds = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        value = pc.add(pc.divide(microseconds.cast(pa.float64(), safe=False), 86_400e6), _UNIX_DAY)
        is_value = pc.greater_equal(value, _FIRST_DAY)
        attributes = ' s="2"' if pa.types.is_date(column.type) else ' s="3"'
    elif pa.types.is_floating(column.type):
        value, is_value = text, pc.is_finite(column)
    elif pa.types.is_integer(column.type):
        value, is_value = text, pc.less(pc.abs(column.cast(pa.float64(), safe=False)), float(_EXACT))
    elif mark:
        value = pc.replace_substring(pc.ascii_trim_whitespace(text), mark, ".")
        is_value = pc.match_substring_regex(
            text, rf"^ *-?(0|[1-9]\d{{0,14}})([{mark}]\d+)?([eE][-+]?\d\d?)? *$"
        )
    else:
        return _text_content(text)
    content = _join(f"{attributes}><v>", value.cast(pa.string()), "</v>")
    return content if pc.all(is_value).as_py() else pc.if_else(is_value, content, _text_content(text))


def _text_content(text: pa.ChunkedArray) -> pa.ChunkedArray:
    for character, escape in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        text = pc.replace_substring(text, character, escape)
    text = pc.replace_substring_regex(text, r"_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")  # Excel's own escapes
    text = pc.replace_substring_regex(text, r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]", " ")  # not XML
    return _join(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>")
