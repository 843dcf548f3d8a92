"""Reading and writing tables, beside pandas on the same files."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import race, report_speed
from sgdlab.tables.reading import read_cells, read_table
from sgdlab.tables.writing import write_csv, write_xlsx


def gems(rows: int) -> pd.DataFrame:
    """A generated table of short numbers and a few labels, like most that people export."""
    rng = np.random.default_rng(0)
    labels = {
        "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
        "colour": list("DEFGHIJ"),
        "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
    }
    return pd.DataFrame(
        {"row": np.arange(1, rows + 1), "price": rng.integers(300, 19_000, rows)}
        | {name: rng.choice(levels, rows) for name, levels in labels.items()}
        | {name: rng.uniform(0.2, 9, rows).round(2) for name in ("carat", "x", "y", "z")}
        | {name: rng.normal(60, 2, rows).round(1) for name in ("depth", "table")}
    )


def compare(case: str, source: bytes | Path, **told) -> tuple[str, float, float]:
    """pandas is `told` the dialect, which sgdlab has to find. Both must read the same values."""

    def with_pandas() -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(source) if isinstance(source, bytes) else source, **told)

    ours_read = read_table(source).frame
    plain = ours_read.astype(dict.fromkeys(ours_read.select_dtypes("category"), "str"))
    pd.testing.assert_frame_equal(plain, with_pandas(), check_dtype=False)
    ours, theirs = race(lambda: read_table(source), with_pandas, seconds=2)
    return case, ours, theirs


def large_files(frame: pd.DataFrame, clean: bytes) -> Iterator[tuple[str, float, float]]:
    yield compare("clean, as an upload", clean)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gems.csv")
        path.write_bytes(clean)
        yield compare("clean, from a path", path)
    yield compare("decimal commas", clean.replace(b",", b";").replace(b".", b","), sep=";", decimal=",")
    yield compare("quoted labels", clean.replace(b"Very Good", b'"Good, very"'))
    yield compare("one late NA", clean + b"0,NA,Good,D,IF,1,1,1,1,60,60\n")
    yield compare(
        "title and footer", b"Gems\n\n" + clean + b"\nSource: generated\n", skiprows=2, nrows=len(frame)
    )


def round_trips(frame: pd.DataFrame, clean: bytes) -> Iterator[tuple[str, float, float]]:
    def ours() -> None:
        write_csv(read_cells(clean, read_table(clean).options), io.BytesIO())

    mine, theirs = race(ours, lambda: pd.read_csv(io.BytesIO(clean)).to_csv(io.BytesIO(), index=False))
    yield "CSV: read both ways and write", mine, theirs
    part = frame.head(20_000)
    mine, theirs = race(
        lambda: write_xlsx(part, io.BytesIO()),
        lambda: part.to_excel(io.BytesIO(), index=False, engine="xlsxwriter"),
    )
    yield "write 20,000 rows as .xlsx", mine, theirs


def main() -> None:
    frame = gems(1_000_000)
    clean = frame.to_csv(index=False).encode()
    report_speed("A million rows of 11 columns (peer: pandas.read_csv)", large_files(frame, clean))
    report_speed(
        "Smaller clean files",
        (
            compare(f"{rows:,} rows", frame.head(rows).to_csv(index=False).encode())
            for rows in (400, 20_000, 200_000)
        ),
    )
    report_speed("Writing (peer: pandas)", round_trips(frame, clean))
