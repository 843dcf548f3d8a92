"""The closed form: its certified digits, and its time and memory beside scikit-learn's."""

import json
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge

from benchmarks.data import REFERENCE_DATA, SHAPES, WIDE_SHAPE, generated_matrix
from benchmarks.timing import print_row, race, report_speed
from sgdlab import ClosedFormRegression

REG_WEIGHT = 1e-4


def nist_sets() -> dict[str, tuple[np.ndarray, np.ndarray, dict]]:
    """X, y and the certified results of each of NIST's sets; empty where the data is absent."""
    index = REFERENCE_DATA / "nist" / "certified.json"
    sets = {}
    for name, certified in (json.loads(index.read_text(encoding="utf-8")) if index.exists() else {}).items():
        frame = pd.read_csv(index.with_name(f"{name}.csv"), dtype=np.float64)
        y, X = frame.pop("y").to_numpy(), frame.to_numpy()
        sets[name] = (X ** np.arange(1, (certified["degree"] or 1) + 1), y, certified)
    return sets


def correct_digits(model, certified: dict) -> float:
    """Of the worst coefficient. NIST certifies 15."""
    expected = np.array(certified["estimates"], dtype=np.float64)
    found = np.append(model.intercept_, model.coef_)[-len(expected) :]
    return float(np.clip(-np.log10(np.abs(found / expected - 1).max() + 1e-300), 0, 15)) + 0.0


def peak_copies(call: Callable[[], object], X: np.ndarray) -> float:
    """The most memory that NumPy held during the call, its result included, in copies of X."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / X.nbytes
    finally:
        tracemalloc.stop()


def speeds(details: list[list[str]]) -> Iterator[tuple[str, float, float]]:
    """scikit-learn gets the raw columns and so solves the problem of standardize=False."""
    for rows, columns in [*SHAPES, WIDE_SHAPE]:
        X, y = generated_matrix(rows, columns)
        ours, ridge = ClosedFormRegression(REG_WEIGHT, standardize=False), Ridge(rows * REG_WEIGHT)
        fits = [partial(model.fit, X, y) for model in (ours, ridge, LinearRegression())]
        # Apart, since the BLAS threads of one contender spin on for a while and slow the next.
        our_time, *peer_times = (race(fit)[0] for fit in fits)
        case = f"{rows:,}×{columns:,}"
        errors = [f"{_gradient_size(model, X, y):.0e}" for model in (ours, ridge)]
        details.append([case, *errors, f"{peak_copies(fits[0], X):.2f}"])
        yield case, our_time, min(peer_times)


def _gradient_size(model, X: np.ndarray, y: np.ndarray) -> float:
    residual = y - model.predict(X)
    gradient = (residual - residual.mean()) @ X / len(y) - REG_WEIGHT * model.coef_
    return float(np.abs(gradient / X.std(axis=0)).max() / y.std())


def main() -> None:
    print("\nCorrect digits on NIST's sets, worst coefficient")
    print_row(["", "sgdlab", "scikit-learn"])
    for name, (X, y, certified) in nist_sets().items():
        models = [
            kind(fit_intercept=certified["intercept"]) for kind in (ClosedFormRegression, LinearRegression)
        ]
        print_row([name, *(f"{correct_digits(model.fit(X, y), certified):.1f}" for model in models)])

    details: list[list[str]] = []
    report_speed("Closed form, against the faster of LinearRegression and Ridge", speeds(details))
    print("\nLargest gradient at the solution (standardised), and peak memory in copies of X")
    for row in [["", "sgdlab", "Ridge", "memory"], *details]:
        print_row(row)
