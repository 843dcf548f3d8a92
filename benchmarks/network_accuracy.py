"""The default network's test error and fitting time on the benchmark tables, beside three other models'."""

import warnings
from statistics import geometric_mean
from time import perf_counter

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data import benchmark_matrix, benchmark_names
from benchmarks.timing import print_row
from sgdlab import SigmoidNetwork

SPLIT_SEEDS = (10, 11, 12)  # the recipe was tuned on splits 0 to 2
SMALL_ROWS = 5000  # a larger table is split once
MLP = MLPRegressor(hidden_layer_sizes=(64, 32), activation="logistic", random_state=0)
MODELS = {
    "sgdlab": SigmoidNetwork(),
    "boosting": HistGradientBoostingRegressor(random_state=0),
    "MLP": TransformedTargetRegressor(make_pipeline(StandardScaler(), MLP), transformer=StandardScaler()),
    "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 30))),
}


def measure(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each model's test RMSE and seconds per fit, averaged over 80/20 splits."""
    X, y = benchmark_matrix(name)
    runs = []
    for seed in SPLIT_SEEDS if len(y) < SMALL_ROWS else SPLIT_SEEDS[:1]:
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=seed)
        for model in MODELS.values():
            started = perf_counter()
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted = clone(model).fit(X_train, y_train)
            seconds = perf_counter() - started
            runs.append((root_mean_squared_error(y_test, fitted.predict(X_test)), seconds))
    errors, times = np.reshape(runs, (-1, len(MODELS), 2)).mean(axis=0).T
    return errors, times


def main() -> None:
    print("\nNetwork: test RMSE with default settings, and its ratio to each peer's")
    X = np.random.default_rng(0).random((50, 2))
    SigmoidNetwork().fit(X, X.prod(axis=1)).predict(X)  # compiles the kernels

    print_row(["", *MODELS, "sgdlab time", "MLP time"])
    ratios, times = [], []
    for name in benchmark_names():
        errors, seconds = measure(name)
        ratios.append(errors[0] / errors[1:])
        times.append(seconds[[0, 2]])
        cells = [f"{ratio:.3f}" for ratio in ratios[-1]] + [f"{taken:.1f} s" for taken in times[-1]]
        print_row([name, f"{errors[0]:.5g}", *cells])
    by_peer = np.transpose(ratios)
    print_row(["geometric mean", "", *(f"{geometric_mean(peer):.3f}" for peer in by_peer)])
    print_row(["worst table", "", *(f"{peer.max():.3f}" for peer in by_peer)])
    print_row(["tables won", "", *(f"{np.sum(peer < 1)} of {len(peer)}" for peer in by_peer)])
    print_row(
        ["one fit of each table", "", "", "", "", *(f"{total:.1f} s" for total in np.sum(times, axis=0))]
    )
