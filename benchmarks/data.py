"""The tables that benchmarks and tests run on."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE_DATA = Path(os.environ.get("SGDLAB_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
NOT_BENCHMARKS = {"air_quality", "gasoline_nir", "penguins_raw", "prostate", "student_mat"}
SHAPES = [(500, 10), (5_000, 20), (20_000, 20), (20_000, 200), (200_000, 50), (1_000_000, 20)]
WIDE_SHAPE = (100, 5_000)


def table_index() -> dict[str, dict]:
    """The entry of each reference table by name; empty where the data is absent."""
    index = REFERENCE_DATA / "tables" / "index.json"
    entries = json.loads(index.read_text(encoding="utf-8")) if index.exists() else []
    return {entry["file"].removesuffix(".csv"): entry for entry in entries}


def benchmark_names() -> list[str]:
    return [name for name in table_index() if name not in NOT_BENCHMARKS]


def benchmark_frame(name: str) -> tuple[pd.DataFrame, str]:
    """A benchmark table without its IDs and give-away columns, and its target."""
    entry = table_index()[name]
    path = REFERENCE_DATA / "tables" / entry["file"]
    frame = pd.read_csv(path, sep=";" if name.startswith("wine") else ",", na_values=["?"])
    frame = frame.drop(columns=[*{*entry["gives_target_away"], *entry["not_features"]}])
    return frame.dropna(subset=entry["target"]).reset_index(drop=True), entry["target"]


def benchmark_matrix(name: str) -> tuple[np.ndarray, np.ndarray]:
    """X and y in raw units, prepared by plain pandas so that no contender is favoured.

    Medians fill the gaps, text becomes dummies, and text with over 50 levels (names, dates) is dropped.
    """
    frame, target = benchmark_frame(name)
    y = frame.pop(target).to_numpy(np.float64, copy=True)
    text = frame.select_dtypes(exclude="number")
    frame = frame.drop(columns=text.columns[text.nunique() > 50]).fillna(frame.median(numeric_only=True))
    return np.array(pd.get_dummies(frame, drop_first=True), dtype=np.float64, order="C"), y


def generated_matrix(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Columns with correlation 0.3 and mixed units, of which up to half, at most 25, carry signal."""
    rng = np.random.default_rng(seed)
    X = 0.7**0.5 * rng.standard_normal((rows, columns)) + 0.3**0.5 * rng.standard_normal((rows, 1))
    useful = min(columns // 2, 25)
    y = X[:, :useful] @ rng.standard_normal(useful) + rng.standard_normal(rows)
    X *= 10 ** rng.uniform(-1, 2, columns)
    X += rng.uniform(-10, 10, columns)
    return X, y


def write_diamonds(folder: Path, rows: int | None = None) -> Path:
    """The diamonds table twenty times over, 1,078,800 rows, or the first `rows` of that."""
    header, *lines = (REFERENCE_DATA / "tables" / "diamonds.csv").read_bytes().splitlines(keepends=True)
    path = folder / f"diamonds-{rows or 'x20'}.csv"
    path.write_bytes(b"".join([header, *(lines * 20)[:rows]]))
    return path
