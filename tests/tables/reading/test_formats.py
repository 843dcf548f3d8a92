"""Workbooks and Parquet."""

import datetime as dt
import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from sgdlab import InputError
from sgdlab.tables.reading import ColumnFormat, ReadOptions, read_cells, read_table


def workbook(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        fill(book)
    return file.getvalue()


def put(sheet, rows, top=0, left=0):
    for i, row in enumerate(rows):
        sheet.write_row(top + i, left, row)
    return sheet


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def test_a_report_in_a_workbook():
    def fill(book):
        rows = [
            ["Sales\nreport"],
            [],
            ["region", "day", "weight", "typed", "code", 2024],
            ["", dt.date(2021, 4, 3), 1.234, "1,5", "007", 5],
            ["", dt.datetime(2021, 4, 5, 12), 5.678, 2.125, "012", 6],
            ["NA", dt.date(2021, 4, 6), 7, "2,5", "100"],
            ["Total", None, 13.912],
        ]
        sheet = put(book.add_worksheet(), rows, top=2, left=1)
        sheet.merge_range(5, 1, 6, 1, "EU")
        sheet.write_formula(7, 6, "=1/0", None, "#DIV/0!")

    table = read_table(workbook(fill), ReadOptions(columns={"weight": ColumnFormat(decimal=",")}))
    expected = {
        "region": ["EU", "EU", "NA"],
        "day": pd.to_datetime(["2021-04-03 00:00", "2021-04-05 12:00", "2021-04-06 00:00"]),
        "weight": [1.234, 5.678, 7],
        "typed": [1.5, 2.125, 2.5],
        "code": ["007", "012", "100"],
        "2024": [5, 6, np.nan],
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert (table.options.header_line, table.ambiguous) == (5, [])
    assert all(
        part in " ".join(table.notes) for part in ("line 3 above", "line 9 below", "#DIV/0!", "merged")
    )


def test_the_first_sheet_with_a_table_is_read_unless_another_is_chosen():
    def fill(book):
        put(book.add_worksheet("Cover"), [["Read me"], ["first"]])
        put(book.add_worksheet("Hidden"), [["h", "i"], [1, 2]]).hide()
        put(book.add_worksheet("Data"), [["a", "b"], [1, 2]])
        put(book.add_worksheet("Mehr ü"), [["c", "d"], [3, 4]])
        book.add_worksheet("Empty")

    data = workbook(fill)
    table = read_table(data)
    assert (table.options.sheet, list(table.frame)) == ("Data", ["a", "b"])
    assert table.sheets == ["Cover", "Hidden", "Data", "Mehr ü", "Empty"]
    assert read_cells(data, ReadOptions(sheet="Mehr ü")).to_dict("list") == {"c": ["3"], "d": ["4"]}
    with pytest.raises(InputError, match=r"no sheet “Other”.*“Data”"):
        read_table(data, ReadOptions(sheet="Other"))
    with pytest.raises(InputError, match="empty"):
        read_table(data, ReadOptions(sheet="Empty"))


def test_an_opendocument_sheet():
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(
        f"<table:table-row>{cell.format(a)}{cell.format(b)}</table:table-row>" for a, b in [(1, 2.5), (3, 4)]
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert read_table(file).frame.to_numpy().tolist() == [[1, 2.5], [3, 4]]


def test_parquet_keeps_its_types():
    data = parquet(
        id=[2**60 + 1, 2**60 + 3],
        huge=pa.array([2**64 - 1, 1], pa.uint64()),
        small=pa.array([1, None], pa.int8()),
        x=pa.array([1.5, np.inf], pa.float32()),
        money=[Decimal("1.10"), Decimal("2.345")],
        day=[dt.date(2021, 3, 25), None],
        moment=pa.array([0, 3600 * 10**9], pa.timestamp("ns", "Asia/Tokyo")),
        took=[dt.timedelta(minutes=1), dt.timedelta(seconds=1.5)],
        label=[" NA", None],
        typed=["1,5", "2"],
        flag=[True, False],
        lists=[[1], [2, 3]],
        blob=[b"\xff", b"\xfe"],
    )
    expected = {
        "id": [2**60 + 1, 2**60 + 3],
        "huge": [str(2**64 - 1), "1"],
        "small": [1, np.nan],
        "x": [1.5, np.nan],
        "money": [1.1, 2.345],
        "day": pd.to_datetime(["2021-03-25", None]),
        "moment": pd.to_datetime(["1970-01-01 00:00", "1970-01-01 01:00"]),
        "took": [60, 1.5],
        "label": ["NA", None],
        "typed": [1.5, 2],
        "flag": ["true", "false"],
    }
    table = read_table(data)
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert "“lists” and “blob”" in table.notes[0]
    assert list(read_cells(data)) == list(expected)


def test_formats_apply_to_parquet_too():
    formats = {"code": ColumnFormat("text"), "day": ColumnFormat("date")}
    frame = read_table(parquet(code=[1, 20], day=[20210325, None]), ReadOptions(columns=formats)).frame
    assert frame["code"].tolist() == ["1", "20"]
    assert frame["day"].tolist() == [pd.Timestamp("2021-03-25"), pd.NaT]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (parquet(a=[1, 2])[:-20], "damaged"),
        (parquet(a=pa.array([], pa.int64())), "no rows"),
        (workbook(lambda book: book.add_worksheet())[:-200], "damaged"),
        (workbook(lambda book: book.add_worksheet()), "empty"),
        (b"PK\x03\x04" + bytes(26) + b"PK\x05\x06" + bytes(18), "Unpack"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_and_empty_files(data, cause):
    with pytest.raises(InputError, match=cause):
        read_table(data)
