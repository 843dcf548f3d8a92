"""Real exports and tables come out with the shape and values that their index gives."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.data import REFERENCE_DATA, table_index
from sgdlab.tables.reading import read_cells, read_table

INDEX = REFERENCE_DATA / "files" / "index.json"
FILES = {entry["file"]: entry for entry in json.loads(INDEX.read_text("utf-8"))} if INDEX.exists() else {}


def check_value(found, typed, entry):
    typed = typed.strip()
    if pd.isna(found):
        assert typed in ("", "NULL", "missing", ".", "-", "****", "*****")
    elif isinstance(found, str):
        assert found == typed
    elif isinstance(found, pd.Timestamp):
        assert typed.startswith(tuple(map(found.strftime, ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d %H:%M:%S"])))
    else:
        digits = re.sub(f"[£{entry['thousands'] or ''}]", "", typed)
        assert found == float(digits.replace(entry["decimal"], "."))


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("spectrum")] or ["absent"])
def test_csv_spectrum(name, reference_data):
    expected = json.loads((reference_data / "files" / FILES[name]["expected"]).read_text("utf-8"))
    path = reference_data / "files" / name
    assert read_cells(path).fillna("").to_dict("records") == expected
    for found, typed in zip(read_table(path).frame.to_dict("records"), expected, strict=True):
        for column, cell in typed.items():
            check_value(found[column], cell, {"decimal": ".", "thousands": None})


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("exports")] or ["absent"])
def test_exports(name, reference_data):
    entry, frame = FILES[name], read_table(reference_data / "files" / name).frame
    has_total = entry["last_row"][0] == "Total"
    assert frame.shape == (entry["rows"] - has_total, entry["cols"])
    for found, typed in zip(frame, entry["header"] or [], strict=False):
        assert found == typed.strip() or not typed
    for row, cells in [(0, entry["first_row"]), (-1, entry["last_row"])][: 2 - has_total]:
        for found, typed in zip(frame.iloc[row], cells, strict=False):
            check_value(found, typed, entry)


@pytest.mark.parametrize("name", list(table_index()) or ["absent"])
def test_tables_agree_with_pandas_when_that_is_told_the_dialect(name, reference_data):
    entry = table_index()[name]
    path = reference_data / "tables" / entry["file"]
    table = read_table(path)
    assert (table.frame.shape, table.ambiguous) == ((entry["rows"], entry["cols"]), [])
    expected = pd.read_csv(
        path,
        sep=";" if "semicolons" in entry["quirks"] else ",",
        decimal="," if "decimal comma" in entry["quirks"] else ".",
        na_values="?",
        nrows=entry["rows"],
    ).iloc[:, : entry["cols"]]
    for column in expected.select_dtypes("number").columns.difference(
        ["PID", "MS SubClass"]
    ):  # those are codes
        np.testing.assert_allclose(table.frame[column], expected[column], rtol=1e-14)
