"""Whole commands, start-up included: `sgdlab predict` beside pandas, and how `sgdlab fit` grows."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.data import write_diamonds
from benchmarks.memory import PeakMemory
from benchmarks.timing import print_row, race, report_speed

COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = {rows: write_diamonds(folder, rows) for rows in (1_000, 100_000, 1_078_800)}
        print("\nsgdlab fit")
        print_row(["", "seconds", "peak MB"])
        for kind in ("ridge", "lasso", "sgd", "network"):
            fit = ["-m", "sgdlab", "fit", "--target=price", f"--model={kind}", f"--save={folder / kind}"]
            _python(*fit, files[100_000])  # fills the compiler's cache
            for rows, file in files.items():
                seconds, megabytes = _python(*fit, file)
                print_row([f"{kind}, {rows:,} rows", f"{seconds:.1f}", f"{megabytes:,.0f}"])

        def cases():
            for kind in ("ridge", "network"):
                for rows, file in files.items():
                    ours = partial(
                        _python, "-m", "sgdlab", "predict", folder / kind, file, "-o", folder / "out.csv"
                    )
                    yield (
                        f"{kind}, {rows:,} rows",
                        *race(ours, partial(_python, "-c", COPY, file, folder / "copy.csv")),
                    )

        report_speed("sgdlab predict, against pandas only reading and writing the same file", cases())


def _python(*arguments: object) -> tuple[float, float]:
    started = perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    with PeakMemory(psutil.Process(process.pid)) as peak:
        if process.wait():
            raise RuntimeError(f"{arguments} failed")
    return perf_counter() - started, peak.megabytes
