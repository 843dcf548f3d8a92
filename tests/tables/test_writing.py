import csv
import datetime as dt
import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from sgdlab import InputError
from sgdlab.tables import writing
from sgdlab.tables.reading import ColumnFormat, read_table
from sgdlab.tables.writing import write_csv, write_xlsx

FORMULAS = ["=1+1", "@x", "+cmd", "-A1", "-2+3", "==", '=HYPERLINK("http://localhost","x")']


def written(write, frame, *arguments):
    file = io.BytesIO()
    write(pd.DataFrame(frame), file, *arguments)
    return file.getvalue()


def csv_rows(frame):
    return list(csv.reader(io.StringIO(written(write_csv, frame).decode("utf-8-sig"), newline="")))


def sheet_rows(frame, *arguments):
    book = CalamineWorkbook.from_filelike(io.BytesIO(written(write_xlsx, frame, *arguments)))
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
@pytest.mark.parametrize("repeats", [1, 200])
def test_what_is_written_reads_back(write, repeats, monkeypatch):
    monkeypatch.setattr(writing, "_BLOCK_CELLS", 1)
    frame = pd.DataFrame(
        {
            "=1+1": FORMULAS,
            "größe": ["æøå", "北京", 'a "b", c', "<b>&amp;", "NA", None, "_x0041_"],
            "x": [0.1 + 0.2, -1.234, np.nan, 1e-300, 1e22, 5, -0.5],
            "id": np.arange(7) + 2**58,
            "code": ["007", "010", "100", None, "001", "002", "003"],
            "day": pd.to_datetime(["2021-04-03", None, "1850-01-01", *["2021-04-05"] * 4]),
            "moment": pd.date_range("2021-04-03 10:30:01", periods=7, freq="7h"),
        }
    )
    frame = pd.concat([frame] * repeats, ignore_index=True)
    found = read_table(written(write, frame.astype({"größe": "category"}))).frame
    pd.testing.assert_frame_equal(found, frame, check_exact=True)


def test_csv_starts_with_the_mark_that_excel_needs():
    assert written(write_csv, {"é": [1]}) == b'\xef\xbb\xbf"\xc3\xa9"\n1\n'


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_no_csv_cell_is_a_formula(dtype):
    texts = [*FORMULAS, "\t=1", " =1", "-1;=2", "'=1"]
    assert csv_rows({"@name": pd.Series(texts, dtype=dtype)}) == [[f"'{text}"] for text in ["@name", *texts]]


def test_signed_numbers_need_no_guard():
    texts = ["-3.5", "-0,37", "+4", "-1e-5", "-$1,200", "-5%", "-", "it's"]
    assert csv_rows({"a": texts, "b": -2.5})[1:] == [[text, "-2.5"] for text in texts]


def test_a_workbook_is_well_formed_and_has_no_formula_or_link():
    texts = [*FORMULAS, "http://localhost/", "bell\x07"]
    frame = {"=1+1": texts, "day": pd.Timestamp("2021-03-25")}
    book = zipfile.ZipFile(io.BytesIO(written(write_xlsx, frame)))
    sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    assert not sheet.findall(".//{*}f") + sheet.findall(".//{*}hyperlink")
    assert sheet.find("{*}dimension").get("ref") == "A1:B10"
    assert sheet_rows(frame)[:-1] == [["=1+1", "day"], *[[text, dt.date(2021, 3, 25)] for text in texts[:-1]]]


def test_typed_numbers_become_number_cells():
    frame = {
        "point": ["-3.5", "007", "$1,200", "1,200", "1234567890123456"],
        "comma": ["-0,37", "1,234", "1.234", "<5", "12"],
        "other": [True, False, True, True, True],
        "x": [np.inf, np.nan, 1, 2, 3],
    }
    assert [list(column) for column in zip(*sheet_rows(frame)[1:], strict=True)] == [
        [-3.5, "007", "$1,200", "1,200", "1234567890123456"],
        [-0.37, 1.234, "1.234", "<5", 12],
        frame["other"],
        ["inf", "", 1, 2, 3],
    ]


def test_formats_say_what_typed_cells_mean():
    formats = {"a": ColumnFormat("number", ","), "b": ColumnFormat("text")}
    assert sheet_rows({"a": ["1.613"], "b": ["1.50"], "c": ["1.50"]}, formats)[1] == ["1.613", "1.50", 1.5]


def test_a_table_without_rows_is_its_header():
    frame = pd.DataFrame({"a": [1], "b": ["x"], "c": pd.Timestamp(0)}).head(0)
    assert csv_rows(frame) == sheet_rows(frame) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    "frame",
    [np.zeros((1_048_576, 1)), np.zeros((1, 16_385)), {"a": ["x" * 32_768]}],
    ids=["rows", "columns", "cell"],
)
def test_what_excel_cannot_hold_is_refused(frame):
    with pytest.raises(InputError, match="CSV"):
        written(write_xlsx, frame)
