"""How often 90% intervals hold the test rows' true values, and whether they widen with the errors."""

import numpy as np

import sgdlab
from benchmarks.data import benchmark_frame, benchmark_names
from benchmarks.timing import print_row
from sgdlab.models.fitting import fit_dataset
from sgdlab.models.model import KINDS

SPLITS = 3


def main() -> None:
    results: dict[str, list] = {kind: [] for kind in KINDS}
    for name in benchmark_names():
        frame, target = benchmark_frame(name)
        datasets = [sgdlab.prepare(frame, target, seed=seed) for seed in range(SPLITS)]
        for kind in KINDS:
            results[kind].append(np.mean([_measure(dataset, kind) for dataset in datasets], axis=0))

    print(f"\n90% intervals on the benchmark tables, {SPLITS} splits each")
    print_row(["", "mean cover", "lowest table", "highest", "error ratio*"])
    for kind, tables in results.items():
        cover, ratio = np.transpose(tables)
        shares = [f"{share:.1%}" for share in (cover.mean(), cover.min(), cover.max())]
        print_row([kind, *shares, f"{np.exp(np.log(ratio).mean()):.2f}"])
    print("  * mean |error| of the half of rows with wider intervals over that of the other half")


def _measure(dataset, kind: str) -> tuple[float, float]:
    model = fit_dataset(dataset, kind).model
    rows, actual = dataset.frame.iloc[dataset.split.test], dataset.actual[dataset.split.test]
    lower, upper = model.predict_interval(rows)
    narrow, wide = np.array_split(np.abs(actual - model.predict(rows))[np.argsort(upper - lower)], 2)
    return np.mean((lower <= actual) & (actual <= upper)), wide.mean() / narrow.mean()
