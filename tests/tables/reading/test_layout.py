"""Finding the table in a text: its encoding, separator, header and footer."""

import io

import pytest

from sgdlab import InputError
from sgdlab.tables.reading import ReadOptions, read_cells, read_table
from sgdlab.tables.reading.text import blocks

PLAIN = {"name": ["Ann", "Bob", "Cy"], "age": [31, 47, 25], "pay": [10.5, 20.25, 7.0]}
HEADER = "name,age,pay\n"
ROWS = "Ann,31,10.5\nBob,47,20.25\nCy,25,7\n"


def read(text, **options):
    return read_table(text.encode(), ReadOptions(**options))


def columns(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_dict("list")


def said(table):
    return " ".join(table.notes)


def test_a_clean_file_needs_no_notes():
    table = read(HEADER + ROWS)
    assert columns(table) == PLAIN
    assert table.notes == table.ambiguous == table.sheets == []
    assert list(map(str, table.frame.dtypes)) == ["str", "int64", "float64"]
    table.frame.loc[0, ["age", "pay"]] = [1, 2.5]  # the user's own, and so writable


def test_paths_bytes_and_files_are_alike(tmp_path):
    data = (HEADER + ROWS).encode()
    path = tmp_path / "not really.xlsx"
    path.write_bytes(data)
    with path.open("rb") as file:
        for source in (path, str(path), bytearray(data), io.BytesIO(data), file, file):
            assert columns(read_table(source)) == PLAIN


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_letters_arrive_as_typed(encoding):
    table = read_table("sted,år\næøå,1\nTromsø,2\n".encode(encoding))
    assert columns(table) == {"sted": ["æøå", "Tromsø"], "år": [1, 2]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_in_the_last_of_a_million_rows(encoding):
    frame = read_table(b"a,b\n" + b"x,1\n" * 999_999 + "crème,2\n".encode(encoding)).frame
    assert len(frame) == 1_000_000
    assert frame["a"].iloc[-1] == "crème"


def test_an_encoding_can_be_stated_and_bad_bytes_are_counted():
    data = "город,n\nМосква,1\n".encode("cp1251")
    assert "choose another encoding" in said(read_table(data))
    assert columns(read_table(data, ReadOptions(encoding="cp1251"))) == {"город": ["Москва"], "n": [1]}
    assert "11 unreadable characters" in said(read_table(data, ReadOptions(encoding="utf-8")))


@pytest.mark.parametrize(
    "text",
    [
        "name, age, pay\nAnn, 31, 10.5\nBob, 47, 20.25\nCy, 25, 7\n",
        '"name", "age", "pay"\n"Ann", "31", "10.5"\n"Bob", "47", "20.25"\n"Cy", "25", "7"\n',
        '"name" ,"age" ,"pay"\n"Ann" ,31 ,10.5\n"Bob" ,47 ,20.25\n"Cy" ,25 ,7\n',
        "name   age    pay\n Ann    31   10.5\n Bob    47  20.25\n  Cy    25      7\n",
        "# name age pay\nAnn 31 10.5\nBob 47 20.25\nCy 25 7\n",
        "name age pay\nAnn 31 10,5\nBob 47 20,25\nCy 25 7,0\n",
        "| name | age | pay |\n|---|---:|---|\n| Ann | 31 | 10.5 |\n| Bob | 47 | 20.25 |\n| Cy | 25 | 7 |\n",
        "sep=^\nname^age^pay\nAnn^31^10.5\nBob^47^20.25\nCy^25^7\n",
        "name,age,pay\r\nAnn,31,10.5\rBob,47,20.25\nCy,25,7",
        "name,age,pay\nAnn,31,10.5,\nBob,47,20.25,\nCy,25,7,\n",
        "name,age,pay,\nAnn,31,10.5\nBob,47,20.25\nCy,25,7\n",
        ",,,\n,name,age,pay\n,Ann,31,10.5\n,,,\n,Bob,47,20.25\n   \n,Cy,25,7\n,,,\n",
        "Staff, by age, 2024\n\n" + HEADER + ROWS,
        "Staff\n" + HEADER + ROWS,
        "Staff,,\nRows:,3,\nExported,2024-01-31,\n,,\n" + HEADER + ROWS,
        "Rows,3\nYear,2024\n" + HEADER + ROWS,
        "# made by, the, tool\n# on a, dull, day\n" + HEADER + ROWS,
        ",Person,Money\n" + HEADER + ROWS,
        HEADER + ",years,(EUR)\n" + ROWS,
        HEADER + "Ann,31,10.5\n" + HEADER + "Bob,47,20.25\nCy,25,7\n",
        HEADER + ROWS + "Total,103,37.75\n",
        HEADER + ROWS + "Total staff,103,37.75\n",
        HEADER + ROWS + ",103,37.75\n",
        HEADER + ROWS + ",,37.75\n",
        HEADER + ROWS + "\nSum:,103,37.75\nAverage,34.3,12.6\n",
        HEADER + ROWS + "Mean,34.3,12.6\nTotal,103,37.75\n",
        HEADER + ROWS + "Total,,\n",
        HEADER + ROWS + "Source: payroll\n",
        HEADER + ROWS + "Source:,payroll,\n",
        HEADER + ROWS + "\nConfidential\nRows:,3\n",
        HEADER + ROWS + "* Pay is before tax, in euros, by the hour, and rounded\n",
        HEADER + ROWS + "\n" * 200 + "\x1a",
        "```csv\n" + HEADER + ROWS + "```\n",
    ],
)
def test_the_table_alone_is_read(text):
    table = read(text)
    assert columns(table) == PLAIN
    assert columns(read_table(text.encode(), table.options)) == PLAIN
    assert read_cells(text.encode()).shape == (3, 3)


def test_skipped_lines_are_listed():
    table = read("Staff list\n\n" + HEADER + ROWS + "Total,103,37.75\n\nSource: payroll\n")
    assert "line 1 above the table: “Staff list”" in said(table)
    assert "lines 7 and 9 below the table: “Total 103 37.75”, “Source: payroll”" in said(table)
    assert table.options.header_line == 3


@pytest.mark.parametrize(
    "last",
    [
        "Di,,",
        "Di",
        "Di,NA,NA",
        "Di,pending,",
        ",50,",
        "Total SA,12,3",
        "Average,12,3",
        "Note: new,12,3",
        ",60,1.5",
        "NA,NA,NA",
        "Di Van Der Berg,5,",
    ],
)
def test_a_sparse_or_oddly_named_last_row_is_data(last):
    assert len(read(HEADER + ROWS + last).frame) == 4


@pytest.mark.parametrize(
    "first", ["Di,,", "Di,NA,NA", "Di,missing,<5", "Di,pending,3", "Di,refused,refused", ",50,", "Di"]
)
def test_a_sparse_or_wordy_first_row_is_data(first):
    table = read(f"{HEADER}{first}\n{ROWS}{ROWS}")
    assert table.frame.shape == (7, 3)
    assert list(table.frame) == list(PLAIN)


def test_a_total_that_is_a_category_is_kept_and_pointed_out():
    table = read("sex,n\nMen,1\nWomen,2\nTotal,3\nMen,4\nWomen,5\nTotal,9\n")
    assert len(table.frame) == 6
    assert "2 cells with “Total”" in said(table)


def test_the_footer_can_be_kept():
    assert columns(read(HEADER + ROWS + "Total,103,37.75\n", keep_footer=True))["age"] == [31, 47, 25, 103]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("q,q,y\n1,2,3\n", ["q", "q_2", "y"], 1),
        ("q,q,q_2,q\n1,2,3,4\n", ["q", "q_3", "q_2", "q_4"], 1),
        ("a,,c\n1,2,3\n4,5,6\n", ["a", "column_2", "c"], 2),
        (",y\n0,2.5\n1,3.5\n", ["column_1", "y"], 2),
        (",unit price in euros\n0,2.5\n1,3.5\n", ["column_1", "unit price in euros"], 2),
        ("a,,,,\n1,2,3,4,7\n4,5,6,1,2\n", ["a", "column_2", "column_3", "column_4", "column_5"], 2),
        ("column_2,\n1,2\n3,5\n", ["column_2", "column_2_2"], 2),
        ("1,2,3\n4,5,6\n", ["column_1", "column_2", "column_3"], 2),
        ("1,2,3\n", ["column_1", "column_2", "column_3"], 1),
        ("M,0.4,7\nF,0.5,9\nM,0.3,4\n", ["column_1", "column_2", "column_3"], 3),
        ("M,NA,?\nF,0.5,9\nM,0.3,4\n", ["column_1", "column_2", "column_3"], 3),
        ("M,missing,5\nF,0.5,9\nM,0.3,4\n", ["column_1", "column_2", "column_3"], 3),
        ("2021-03-04,5\n2021-03-05,9\n", ["column_1", "column_2"], 2),
        ("1;0,5\n2;1,5\n", ["column_1", "column_2"], 2),
        ("x,s,n\nb,s,y\nx,y,n\n", ["column_1", "column_2", "column_3"], 3),
        ("city,country\nOslo,Norway\nRome,Italy\n", ["city", "country"], 2),
        ("Cities,,\n,,\ncity,country,size\nOslo,Norway,big\n", ["city", "country", "size"], 1),
        ("land,2020,2021\nNO,5,7\nIT,9,3\n", ["land", "2020", "2021"], 2),
        (",2020,2021\nNO,5,7\nIT,9,3\n", ["column_1", "2020", "2021"], 2),
        ("a,b,c,d,e\n1,2,3,4,5\n5,1,2,7,7\n", ["a", "b", "c", "d", "e"], 2),
        ("a,b,c\n1,2,3\nlow,high,\n5,1,2\n7,7,1\n4,4,4\n", ["a", "b", "c"], 5),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n", ["a", "b"], 2),
        ("1999,5\n2000,7\n2001,4\n", ["column_1", "column_2"], 3),
        ("land,2020\nNO,5\nIT,9\nSE,12\n", ["land", "2020"], 3),
        ("land,2020-01-31,2020-02-29\nNO,5,7\nIT,9,3\n", ["land", "2020-01-31", "2020-02-29"], 2),
        (
            "id,900,902,904,906,908\na,.1,.3,.2,.4,.1\nb,.2,.1,.2,.5,.1\n",
            ["id", "900", "902", "904", "906", "908"],
            2,
        ),
        ("0,1,2\n.5,.1,.7\n.2,.9,.3\n", ["0", "1", "2"], 2),
        (",0,1\n0,.5,.1\n1,.2,.9\n2,.4,.3\n", ["column_1", "0", "1"], 3),
        ("y,1,2\n5,3,9\n6,1,2\n", ["y", "1", "2"], 2),
        ("site,1st,2nd\nA,3,9\nB,1,2\n", ["site", "1st", "2nd"], 2),
        ("site,900 nm,950 nm\nA,3,9\nB,1,2\n", ["site", "900 nm", "950 nm"], 2),
        ("site,25%,75%\nA,3,9\nB,1,2\n", ["site", "25%", "75%"], 2),
        ("site,Na\nA,3\nB,1\n", ["site", "Na"], 2),
        ("#,name\n1,Ann\n2,Bob\n", ["#", "name"], 2),
        ("Title: none\nx\n1\n2\n", ["x"], 2),
        ("Exported,today\n\nx,y\n1,2\n3,5\n", ["x", "y"], 2),
        ("Exported by,Ann Lee\nDepartment,Sales\nx,y\n1,2\n3,5\n", ["x", "y"], 2),
        ('"unit\nprice",n\n1,2\n', ["unit price", "n"], 1),
        ('"x" "y"\n"1" 5 6\n"2" 7 9\n', ["column_1", "x", "y"], 2),
        ("PAR1,PAR2\n1,2\n", ["PAR1", "PAR2"], 1),
        (
            "a*b*c,$x$,<b>y</b>,![i](x),%{y},=1+1\n1,2,3,4,5,7\n",
            ["a*b*c", "$x$", "<b>y</b>", "![i](x)", "%{y}", "=1+1"],
            1,
        ),
    ],
)
def test_names_are_distinct_and_no_row_is_lost(text, names, rows):
    frame = read(text).frame
    assert (list(frame), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", [1.5, 2.25]),
        ("x\n1,200\n950\n", [1200, 950]),
        ('x\n"1,234"\n"5,678"\n', [1234, 5678]),
        ('price\n"$1,200"\n$950\n(75)', [1200, 950, -75]),
        ("region\nNA\nEU\nAPAC", ["NA", "EU", "APAC"]),
        ("x\nSmith, Ann\nLee, Bo\n", ["Smith, Ann", "Lee, Bo"]),
        ('x\n"Smith, Ann"\n"Lee,Bo"\n', ["Smith, Ann", "Lee,Bo"]),
        ("x\nNew York\nSan Jose\n", ["New York", "San Jose"]),
        ("x\nRoom 1\nRoom 2\n", ["Room 1", "Room 2"]),
        ("body mass\n12 kg\n14 kg\n", [12, 14]),
        ("x\n1\nmissing\n", [1, None]),
    ],
)
def test_one_column(text, expected):
    table = read(text)
    assert list(columns(table).values()) == [expected]
    assert columns(read_table(text.encode(), table.options)) == columns(table)


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("id,tags\n1,a;b;c\n2,d;e;f\n", ","),
        ("name;address\nAnn;Main St, 4, Oslo\nBob;Via Roma, 1, Pisa\n", ";"),
        ("size, cm;mass, kg\n1,5;2,5\n3,5;4,5\n", ";"),
        ("a\tb\nx,y\t1,5\nz,w\t2,5\n", "\t"),
        ("when,n\n2021-03-04 10:00,1\n2021-03-05 11:30,2\n", ","),
        ("full name,n\nAnn 1,1\nBob 2,2\n", ","),
        ("path,genres\n1,a|b|c|d\n2,e|f\n", ","),
    ],
)
def test_separators_inside_cells_do_not_mislead(text, separator):
    table = read(text)
    assert (table.options.separator, table.frame.shape) == (separator, (2, 2))


def test_the_layout_can_be_overruled():
    assert columns(read("1,2\n3,4\n", header_line=1)) == {"1": [3], "2": [4]}
    assert columns(read("a,b\nc,d\n", header_line=0)) == {"column_1": ["a", "c"], "column_2": ["b", "d"]}
    assert columns(read("x,y\n" * 2000 + "a,b\n1,2\n", header_line=2001)) == {"a": [1], "b": [2]}
    assert columns(read("a§b\n1§2\n", separator="§")) == {"a": [1], "b": [2]}


@pytest.mark.parametrize("line", [2, 4, 6])
def test_a_row_with_a_field_too_many_is_reported_and_shifts_nothing(line):
    lines = (HEADER + ROWS + "Di,50,1\n").splitlines()
    lines.insert(line - 1, "Ed,1,200,5")
    table = read("\n".join(lines))
    assert columns(table)["age"] == [31, 47, 25, 50]
    assert f"1 row with more than 3 cells, on line {line}." in said(table)


def test_line_numbers_count_the_lines_inside_cells():
    assert "on line 6." in said(read('a,b\n1,"x\ny"\n\n2,z\n3,z,z\n4,z\n'))


@pytest.mark.parametrize("cell", ["x", '"x"', '"x\ny"'])
def test_rows_and_line_numbers_hold_across_blocks(cell, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 0)
    rows = [f"{i},{cell if i > 700 else 'x'}\n" for i in range(2000)]
    rows[400] = "400,x\r400,x,x\n"
    table = read("n,text\n" + "".join(rows) + "1,2,3\n2000,x\n")
    assert columns(table)["n"] == list(range(2001))
    assert f"on lines 403 and {2003 + 1299 * cell.count(chr(10))}." in said(table)


def test_a_short_row_is_padded_and_reported():
    table = read(HEADER + "Di,50\n" + ROWS)
    assert columns(table)["pay"] == [None, *PLAIN["pay"]]
    assert "Too few cells on line 2" in said(table)


@pytest.mark.parametrize("before", [0, 3000])
def test_an_unclosed_quote_swallows_no_rows(before):
    table = read("a,b,c\n" + "0,w,0\n" * before + '1,"big,4\n2,5" disk,5\n3,"x",6\n4,"open,7\n5,y,8\n')
    assert columns(table)["c"][before:] == [4, 5, 6, 7, 8]
    assert f"out of place on lines {before + 2} and {before + 5}" in said(table)


def test_an_unclosed_quote_far_from_the_next_swallows_no_rows():
    table = read('a,b\n1,"big\n' + "2,x\n\n" * 4000 + '3,"y, z"\n')
    assert columns(table)["a"] == [1, *[2] * 4000, 3]
    assert "out of place on line 2." in said(table)


def test_quotes_escaped_with_a_backslash():
    assert columns(read('a,b\n"say \\"hi, you\\"",1\nx,2\n'))["a"] == ['say "hi, you"', "x"]


def test_a_second_table_below_is_left_out():
    table = read(HEADER + ROWS * 3 + "\nteam,size,floor\nRed,4,2\n")
    assert len(table.frame) == 9
    assert "lines 12 and 13 below the table: “team size floor”" in said(table)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b" \n,,\n", "no cells"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n1,2,3\n4,5,6\n7,8,9\n", "lines 3, 4 and 5"),
        (b'[{"a": 1}, {"a": 2}]', "JSON"),
        (b"<!DOCTYPE html><html></html>", "HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"\x1f\x8b\x08\x00" + bytes(range(256)), "archive"),
        ("no such file.csv", "cannot be read"),
        (".", "cannot be read"),
        (io.StringIO("a\n1\n"), "binary mode"),
        (None, "from a path"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        read_table(source)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"separator": '"'}, {"header_line": -1}, {"header_line": 9}, {"encoding": "zip"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        read(HEADER + ROWS, **options)
