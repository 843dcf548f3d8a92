"""Deciding what a column holds, and converting it."""

import csv
import io

import pandas as pd
import pytest

from sgdlab.tables.reading import ColumnFormat, ReadOptions, read_cells, read_table
from sgdlab.tables.reading.text import blocks, parsing


def file_of(cells, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("row", "x"), *enumerate(cells)])
    return text.getvalue().encode()


def read(cells, separator=",", **wanted):
    return read_table(file_of(cells, separator), ReadOptions(columns={"x": ColumnFormat(**wanted)}))


def values(table, name="x"):
    return [None if pd.isna(value) else value for value in table.frame[name].tolist()]


def said(table):
    return " ".join(table.notes)


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["0,435", "28,7"], [0.435, 28.7], None),
        (["1.000,92", "12,5"], [1000.92, 12.5], None),
        (["1,234", "0,5"], [1.234, 0.5], None),
        (["1,234", "0.5"], [1234, 0.5], None),
        (["1.234", "1.234.567"], [1234, 1234567], None),
        (["1,5", "1.000"], [1.5, 1000], None),
        (["1 234,5", "2\u00a0000", "3\u202f000,25"], [1234.5, 2000, 3000.25], None),
        (["1'234.5", "12,34,567"], [1234.5, 1234567], None),
        (
            ["$1,200", "$950", "(75)", "-$3.50", "$(2.00)", "($4)", "$ -"],
            [1200, 950, -75, -3.5, -2, -4, None],
            "$",
        ),
        (["12,50 €", "-3,00 €"], [12.5, -3], "€"),
        (["12%", "-0.5 %", "0", "(3%)"], [12, -0.5, 0, -3], "%"),
        (["12 kg", "7.5kg"], [12, 7.5], "kg"),
        (["80 m²", "95 m²"], [80, 95], "m²"),
        (["−2.5", "3-", "+4", ".5", "6."], [-2.5, -3, 4, 0.5, 6], None),
        (["1e3", "5.6e-002", "-2E+1"], [1000, 0.056, -20], None),
        (["1,5E-3", "2,0E+1"], [0.0015, 20], None),
        (["１２．５", "3"], [12.5, 3], None),
        (["007.5", "012.25"], [7.5, 12.25], None),
        ([" 1 ", "\t2\u00a0"], [1, 2], None),
        (["9007199254740993", "-9007199254740995"], [9007199254740993, -9007199254740995], None),
        (["0.1234567890123456789", "1e-320"], [0.1234567890123456789, 1e-320], None),
        (["1.5", "inf", "-Infinity"], [1.5, None, None], None),
    ],
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_numbers(cells, expected, unit, separator):
    table = read(cells, separator)
    assert values(table) == expected
    assert table.units.get("x") == unit
    assert unit is None or f"in {unit}" in said(table)


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "45678"],
        ["1"] * 60 + ["007"],
        ["NA", "EU", "APAC"],
        ["None", "Some", "?", "-"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["1.2k", "950", "3M"],
        ["$5", "€5", "£7"],
        ["1st", "2nd", "3rd"],
        ["1Story"] * 30 + ["Split"],
        ["1", "2", "1", "0"] * 10 + ["3+"] * 3,
        ["1-2", "3-4", "10-20"],
        ["1.2.10", "2.3.11"],
        ["192.168.1.1", "10.0.0.2"],
        ["18.00.00", "19.00.00"],
        ["12:30", "13:45"],
        ["2010-11", "2011-12"],
        ["2010-11", "2011-12", "2009-10", "2008-09", "2012-13"],
        ["4711-03", "5020-11"],
        ["0x1A", "0x2B"],
        ["A1", "A2"],
        ["1/2", "3/4"],
        ["True", "False"],
    ],
)
def test_text_stays_as_typed(cells):
    table = read(cells)
    assert values(table) == cells
    assert table.options.columns["x"] == ColumnFormat("text")


def test_long_ids_with_a_gap_keep_their_digits():
    assert values(read(["9007199254740993", "", "9007199254740995"])) == [
        "9007199254740993",
        None,
        "9007199254740995",
    ]


def test_only_unmistakable_marks_are_missing_in_text():
    table = read(["NA", "", "NULL", "#N/A", " EU ", "Jose\u0301", '="007"'])
    assert values(table) == ["NA", None, None, None, "EU", "José", "007"]
    assert "2 cells with “NULL” and “#N/A”" in said(table)


def test_missing_words_among_numbers():
    table = read(["1", "NA", "?", "-", "NULL", "n/a", "#DIV/0!", "", "2"])
    assert values(table) == [1, *[None] * 7, 2]
    assert "6 cells" in said(table)


def test_a_few_words_among_numbers_are_missing_counted_and_shown():
    table = read(["1.5", "missing", "2", "<5", "3", "4", "pending", "missing"])
    assert values(table) == [1.5, None, 2, None, 3, 4, None, None]
    assert "4 cells with “missing”, “<5” and “pending”" in said(table)


@pytest.mark.parametrize("odd", ["12k", "€12", "12¹", "1,2,3", "0x1F", "1e999"])
def test_a_number_that_does_not_compare_is_not_guessed_at(odd):
    sign = "$" if odd == "€12" else ""
    table = read([f"{sign}{i}" for i in range(100, 160)] + [odd])
    assert values(table)[-2:] == [159, None]
    assert odd in said(table)


def test_many_words_keep_a_column_text_unless_the_user_says_otherwise():
    cells = ["1", "2", "3", "low", "high"]
    assert "mostly numbers, but kept as text" in said(read(cells))
    assert values(read(cells, kind="number")) == [1, 2, 3, None, None]


def test_undecided_thousands_are_noted_and_can_be_overruled():
    table = read(["1,234", "5,678"])
    assert (values(table), table.ambiguous) == ([1234, 5678], ["x"])
    assert "thousands" in said(table)
    table = read(["1,234", "5,678"], decimal=",")
    assert (values(table), table.ambiguous) == ([1.234, 5.678], [])


@pytest.mark.parametrize(
    ("text", "expected", "ambiguous"),
    [
        ("a,x\n1,1.234\n2,5.678\n", [1.234, 5.678], False),
        ("a;x\n1;1,234\n2;5,678\n", [1.234, 5.678], True),
        ("a;x\n1;1.234\n2;5.678\n", [1.234, 5.678], True),
        ("a;x\n1;1.234\n2;567\n", [1234, 567], True),
        ("a;x\n1;1,234\n2;567\n", [1234, 567], True),
        ("a;x\n0,5;1.234\n2;5.678\n", [1234, 5678], True),
        ("a;x\n0.5;1.234\n2;567\n", [1.234, 567], False),
        ("a\tx\n0,5\t1,234\n2\t5,678\n", [1.234, 5.678], True),
    ],
)
def test_the_rest_of_the_file_settles_an_undecided_mark(text, expected, ambiguous):
    table = read_table(text.encode())
    assert (values(table), table.ambiguous == ["x"]) == (expected, ambiguous)


def test_a_format_that_the_cells_contradict_gives_way_with_a_note():
    table = read(["1,234", "12,5"], decimal=".")
    assert values(table) == [1.234, 12.5]
    assert "asked for" in said(table)
    table = read(["03/04/2021", "25/04/2021"], day_first=False)
    assert values(table) == [pd.Timestamp("2021-04-03"), pd.Timestamp("2021-04-25")]
    assert "asked for" in said(table)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[
            (cell, "2021-03-25")
            for cell in (
                *(
                    "2021-03-25",
                    "2021/3/25",
                    "2021.03.25",
                    "25/03/2021",
                    "3/25/2021",
                    "25.3.2021",
                    "25.03.21",
                ),
                *("25-03-21", "25 Mar 2021", "25-MAR-21", "25MAR2021", "March 25, 2021", "Mar. 25 2021"),
                *(
                    "25th March 2021",
                    "Thursday, March 25, 2021",
                    "Thu, 25 Mar 2021",
                    "2021年3月25日",
                    "2021-Mar-25",
                ),
            )
        ],
        *[
            (cell, "2021-03-25 14:30")
            for cell in (
                *("2021-03-25 14:30", "2021-03-25T14:30:00Z", "2021-03-25T16:30:00+02:00", "20210325T143000"),
                *(
                    "2021-03-25 14:30:00.0000000",
                    "3/25/2021 2:30 PM",
                    "25.03.2021 14.30.00",
                    "2021-03-25 14:30:00 UTC",
                ),
            )
        ],
        ("2021-03-25 14:30:01.25", "2021-03-25 14:30:01.25"),
        ("25 Sept 2021", "2021-09-25"),
        ("1 May 2021", "2021-05-01"),
        *[(cell, "2021-03-01") for cell in ("2021-03", "Mar 2021", "Mar-21", "03/2021", "2021M03")],
        ("2021-Q2", "2021-04-01"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_dates(cell, expected):
    table = read([cell, "", "NA"])
    assert values(table) == [pd.Timestamp(expected), None, None]
    assert table.frame["x"].dtype == "datetime64[us]"


def test_one_row_decides_the_date_order_for_its_column():
    table = read(["03/04/2021", "25/04/2021"])
    assert values(table) == [pd.Timestamp("2021-04-03"), pd.Timestamp("2021-04-25")]
    assert (table.options.columns["x"].day_first, table.ambiguous) == (True, [])


def test_where_no_row_decides_the_date_order_the_user_can():
    cells = ["03/04/2021", "05/04/2021"]
    assert read(cells).ambiguous == ["x"]
    assert "no row decides" in said(read(cells))
    assert values(read(cells, day_first=True))[0] == pd.Timestamp("2021-04-03")
    assert values(read(cells, day_first=False))[0] == pd.Timestamp("2021-03-04")
    assert read(cells, day_first=False).ambiguous == []


def test_another_column_or_a_monthly_series_suggests_the_date_order():
    assert values(read_table(b"a,x\n25/04/2021,03/04/2021\n")) == [pd.Timestamp("2021-04-03")]
    months = pd.date_range("2020-01-01", periods=24, freq="MS")
    assert values(read(months.strftime("%d/%m/%Y"))) == list(months)


def test_impossible_dates_are_missing_and_shown():
    table = read([f"2021-02-{day}" for day in range(20, 31)])
    assert values(table)[-3:] == [pd.Timestamp("2021-02-28"), None, None]
    assert "“2021-02-29” and “2021-02-30”" in said(table)


@pytest.mark.parametrize("cell", ["20210325", "44280"])
def test_numbers_are_dates_only_if_the_name_or_the_user_says_so(cell):
    table = read_table(f"x,Order date,year_to_date,update\n{cell},{cell},{cell},{cell}\n".encode())
    assert table.frame.iloc[0].tolist() == [int(cell), pd.Timestamp("2021-03-25"), int(cell), int(cell)]
    assert values(read([cell], kind="date")) == [pd.Timestamp("2021-03-25")]


def test_formats_match_names_loosely_and_text_is_as_typed():
    formats = {" CODE ": ColumnFormat("text"), "absent": ColumnFormat("date")}
    table = read_table(b"Code,n\n01,1\n1.50,2\n", ReadOptions(columns=formats))
    assert values(table, "Code") == ["01", "1.50"]
    assert table.options.columns == {"Code": ColumnFormat("text"), "n": ColumnFormat("number")}


def test_options_print_as_the_python_that_rebuilds_them():
    options = read_table("Title\nit's;when\n1,5;25.03.2021\n2;26.03.2021\n".encode("utf-16")).options
    assert eval(repr(options)) == options
    assert repr(ReadOptions(separator="\t")) == r"ReadOptions(separator='\t')"


def test_cells_come_back_as_typed():
    cells = ["<5", "$1,200", "007", "NULL", "1.50"]
    assert read_cells(file_of(cells))["x"].tolist() == cells


def test_repeated_text_in_a_long_table_is_a_category():
    column = read(["b", " b", "a", "", "NULL"] * 2000).frame["x"]
    assert list(column.cat.categories) == ["a", "b"]
    assert column.cat.codes.tolist() == [1, 1, 0, -1, -1] * 2000


def test_notes_stay_few_and_short_in_a_wide_messy_table():
    rows = [
        [f"{'name ' * 30}{i}" for i in range(300)],
        *[["1,5"] * 300] * 5,
        [f"word{i}" for i in range(300)],
        ["2"] * 300,
    ]
    notes = read_table("\n".join(map(";".join, rows)).encode()).notes
    assert 5 < len(notes) < 50
    assert max(map(len, notes)) < 400


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *[("{i}", odd) for odd in ("", "NA", "2.5", "1,234", "<5", "99999999999999999999")],
        *[("{i}.5", odd) for odd in ("", "inf", "2,5", "(3)")],
        *[("{i},5", odd) for odd in ("1.000", "2.5", "-")],
        ("9{i:04}", "00123"),
        ("90071992547{i}0993", ""),
        ("label", ""),
    ],
)
def test_a_large_file_is_read_like_a_small_one_whatever_its_sample_misses(usual, odd, monkeypatch):
    cells = [usual.format(i=i) for i in range(3000)]
    cells[1111] = odd
    small = read(cells, ";")
    monkeypatch.setattr(parsing, "LARGE", 0)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 0)
    large = read(cells, ";")
    pd.testing.assert_frame_equal(large.frame, small.frame)
    assert large.options == small.options
    large.frame.loc[0, "row"] = 1  # still writable
