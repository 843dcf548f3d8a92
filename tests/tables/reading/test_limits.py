"""Work past a limit is refused before it allocates."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from sgdlab import InputError
from sgdlab.limits import MAX_COLUMNS, MAX_FILE_BYTES, MB
from sgdlab.tables.reading import grid, read_table

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

# Reads a file with 300 MB to spare, and prints the refusal and how far the peak rose.
CAPPED = """
import os, resource, sys, psutil
from sgdlab import InputError, read_table
read_table(b"a,b\\n1,x\\n")
held = psutil.Process().memory_info().rss
os.environ["SGDLAB_MEMORY_MB"] = str(held // 2**20 + 300)
try:
    read_table(sys.argv[1])
except InputError as error:
    print(error)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(peak.split()[1]) // 1024 - held // 2**20)
"""


def wide(columns):
    return ",".join(f"c{i}" for i in range(columns)).encode() + b"\n" + b"1," * (columns - 1) + b"1\n"


def sheet_of(cells):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, column, value in cells:
            sheet.write(row, column, value)
    return file.getvalue()


def parquet_of(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, compression="zstd")
    return file.getvalue()


def long_text_in_every_row():
    return pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 10**6])


BOMBS = {
    "wide header, many empty lines": lambda: wide(10_000) + b"1\n" * 10**6,
    "wide header, other line ends": lambda: wide(10_000) + b"\r" * 10**6,
    "one endless line": lambda: b"1," * (20 * MB),
    "cells in far corners": lambda: sheet_of([(0, 0, "a"), (1_048_575, 90, 1)]),
    "one long text in every cell": lambda: sheet_of(
        [(i, j, "x" * 32_000) for i in range(2000) for j in range(20)]
    ),
    "parquet of many equal rows": lambda: parquet_of(
        {"a": pa.chunked_array([np.zeros(10**6, np.int8)] * 50)}
    ),
    "parquet of one long text": lambda: parquet_of({"a": long_text_in_every_row()}),
}


@linux_only
@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_cannot_take_all_memory(name, tmp_path):
    path = tmp_path / "file"
    path.write_bytes(BOMBS[name]())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, path], capture_output=True, text=True, timeout=60, check=True
    )
    refusal, megabytes = done.stdout.splitlines()
    assert any(cause in refusal for cause in ("memory", "longer than", "unpacks"))
    assert int(megabytes) < 150


@pytest.mark.parametrize(
    "data",
    [b"a,b\n" + b'x","y\n' * 50_000, b"a" + b" " * 130_000 + b"b,c\n1,2\n", b"\n" * (20 * MB)],
    ids=["every line reopens a quote", "a name full of spaces", "nothing but empty lines"],
)
def test_text_that_invites_endless_work_comes_to_an_end(data):
    code = (
        "import sys, sgdlab\ntry: sgdlab.read_table(sys.stdin.buffer.read())\nexcept sgdlab.InputError: pass"
    )
    assert subprocess.run([sys.executable, "-c", code], input=data, timeout=60, check=False).returncode == 0


def test_the_file_size_limit(tmp_path):
    path = tmp_path / "big.csv"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_table(path)


def test_the_column_limit():
    assert read_table(wide(MAX_COLUMNS)).frame.shape == (1, MAX_COLUMNS)
    for data in (wide(MAX_COLUMNS + 1), wide(MAX_COLUMNS + 1) + b"1,2\n" * 9):
        with pytest.raises(InputError, match="20,001 columns"):
            read_table(data)


def test_the_unpacked_size_limit(monkeypatch):
    monkeypatch.setattr(grid, "MAX_UNPACKED_BYTES", MB)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(2 * MB))
    for data in (file.getvalue(), parquet_of({"a": np.zeros(10**6)})):
        with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
            read_table(data)


def test_an_ordinary_table_is_refused_when_memory_is_short(monkeypatch):
    data = b"a,b\n" + b"1,2\n" * 10**6
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1")
    with pytest.raises(InputError, match="1,000,000 rows and 2 columns needs about"):
        read_table(data)


def test_reading_imports_nothing_heavy():
    code = "import sys, sgdlab; sgdlab.read_table(b'a,b\\n1,x\\n'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pyarrow" in modules
    assert not {"numba", "scipy", "sklearn", "streamlit"} & set(modules)
