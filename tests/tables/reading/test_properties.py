"""One table in many dialects reads back the same, and damaged files give a table or an InputError."""

import contextlib
import csv
import io
import os
import random

import numpy as np
import pandas as pd
import pytest

from sgdlab import InputError
from sgdlab.tables.reading import ColumnFormat, ReadOptions, read_cells, read_table
from sgdlab.tables.reading.text import blocks, parsing
from sgdlab.tables.writing import write_csv, write_xlsx

ROUNDS = int(os.environ.get("SGDLAB_FUZZ_ROUNDS", 150))
LABELS = ["Köln", "São Paulo", "a, b", "c; d", 'say "hi"', "two\nlines", "NA", "x|y", "Plain"]
DATE_FORMATS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y/%m/%d",
    "%d-%b-%y",
]
SPLINTERS = [
    *(
        b'"',
        b'""',
        b",",
        b";",
        b"\t",
        b" ",
        b"\n",
        b"\r",
        b"\n\n",
        b"\0",
        b"\\",
        b"\xff",
        b"\xef\xbb\xbf",
        b"'",
    ),
    *(
        b"%",
        b"$",
        b"(",
        b")",
        b"-",
        b".",
        b"e",
        b"e999",
        b"0",
        b"9" * 25,
        b"NA",
        b"\nTotal,",
        b"sep=",
        b":",
        b"/",
    ),
    *(
        b"T",
        b"Z",
        b"+99:99",
        b" PM",
        b"0000",
        b"Q5",
        b"#",
        "²".encode(),
        "٣".encode(),
        "９".encode(),
        "\u0301".encode(),
    ),
]


def random_table(rng):
    rows = rng.choice([rng.randint(3, 40)] * 9 + [150])
    columns = {
        "label": [rng.choice(LABELS) for _ in range(rows)],
        "amount": [round(rng.uniform(-1e4, 1e6), 2) for _ in range(rows)],
        "ratio": [round(rng.random(), 3) for _ in range(rows)],
        "count": [rng.randint(-50, 900) for _ in range(rows)],
        "code": [f"{rng.randint(0, 999):05}" for _ in range(rows)],
        "day": pd.Timestamp("2021-03-25") + pd.to_timedelta([0, *rng.sample(range(900), rows - 1)], "D"),
    }
    frame = pd.DataFrame(columns)
    frame.loc[rng.sample(range(rows), rng.randint(0, rows // 3)), "ratio"] = np.nan
    return frame[rng.sample(list(frame), rng.randint(3, 6))]


def in_random_dialect(frame, rng):
    decimal, grouping = rng.choice(
        [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")]
    )
    money, negative = rng.choice(["{}", "${}", "{} €"]), rng.choice(["-{}", "({})", "{}-"])
    date_format, gap = rng.choice(DATE_FORMATS), rng.choice(["", "NA", "-", "NULL", "#N/A", "?"])
    marks = str.maketrans({".": decimal, ",": grouping})
    spell = {
        "amount": lambda x: (negative if x < 0 else "{}").format(
            money.format(f"{abs(x):,.2f}".translate(marks))
        ),
        "ratio": lambda x: gap if np.isnan(x) else str(x).translate(marks),
        "day": lambda x: x.strftime(date_format),
    }
    pad = rng.choice(["{}", "{}", " {} "])
    rows = [
        [pad.format(spell.get(name, str)(cell)) for name, cell in row.items()]
        for row in frame.to_dict("records")
    ]
    if rng.random() < 0.3:
        rows.insert(rng.randint(0, len(rows)), [])
    above = rng.choice([[], [], [["Sales by town, 2021"]], [["Report"], ["Exported:", "today"], []]])
    below = rng.choice([[], [], [[], ["Source: the shop"]], [["Note: all is rounded"]]])
    rows = [*above, list(frame), *rows, *below]
    if rng.random() < 0.4:  # as a spreadsheet saves it
        width = frame.shape[1] + rng.randint(0, 2)
        rows = [row + [""] * (width - len(row)) for row in rows]
    text, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    separator = rng.choice(",;\t|")
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(row)
        text.write(line.getvalue().removesuffix("\r\n") + end)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"]))


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 5, 30])):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 0, 1, 1, 5, 50, 10**6 * (rng.random() < 0.2)])
        data[start:stop] = rng.choice([rng.choice(SPLINTERS), b"", data[start - 20 : start]])
    return bytes(data)


def random_options(rng):
    wanted = ColumnFormat(
        *map(rng.choice, (["number", "date", "text", None], [".", ",", None], [True, False, None]))
    )
    choices = {
        "encoding": rng.choice(["utf-8", "utf-16", "cp1252", "utf-7"]),
        "separator": rng.choice(",; \t.0\\"),
        "header_line": rng.randint(0, 4),
        "keep_footer": True,
        "columns": dict.fromkeys(["label", "amount", "count", "code", "day", "column_1"], wanted),
    }
    return ReadOptions(**{name: choice for name, choice in choices.items() if rng.random() < 0.2})


def check_table_or_input_error(data, options):
    with contextlib.suppress(InputError):
        table = read_table(data, options)
        frame = table.frame
        assert frame.size and frame.columns.is_unique
        assert {str(dtype) for dtype in frame.dtypes} <= {
            "int64",
            "float64",
            "datetime64[us]",
            "str",
            "category",
        }
        assert not np.isinf(frame.select_dtypes("number")).any(axis=None)
        cells = read_cells(data, table.options)
        assert (list(cells), len(cells)) == (list(frame), len(frame))
        write_csv(frame, io.BytesIO())


@pytest.fixture(params=["as small", "as large"])
def either_size(request, monkeypatch):
    if request.param == "as large":
        monkeypatch.setattr(parsing, "LARGE", 0)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 0)


def test_every_dialect_gives_the_same_table(either_size):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        frame = random_table(rng)
        found = read_table(in_random_dialect(frame, rng)).frame
        pd.testing.assert_frame_equal(found, frame, check_dtype=False, check_exact=True, obj=f"seed {seed}")


def test_damaged_text(either_size):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        data = in_random_dialect(random_table(rng).head(rng.choice([1, 2, 40])), rng)
        check_table_or_input_error(damaged(data, rng), random_options(rng))


def test_scraps_of_text(either_size):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        scraps = [*rng.sample(SPLINTERS, 5), b"\n", b",", b"1", b"12", b"a", b"2021-03-04", b"1/2/21 10:00"]
        check_table_or_input_error(b"".join(rng.choices(scraps, k=rng.randint(1, 30))), random_options(rng))


@pytest.mark.parametrize(("write", "rounds"), [(pd.DataFrame.to_parquet, ROUNDS), (write_xlsx, ROUNDS // 10)])
def test_damaged_binary_files(write, rounds):
    for seed in range(rounds):
        rng, file = random.Random(seed), io.BytesIO()
        write(random_table(rng), file)
        data = bytearray(file.getvalue())
        for _ in range(rng.choice([1, 1, 4])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        check_table_or_input_error(bytes(data), random_options(rng))
