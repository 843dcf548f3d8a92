"""SGD beside scikit-learn's stochastic solvers, on the same loss and from raw columns."""

import warnings
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.preprocessing import StandardScaler

from benchmarks.data import SHAPES, WIDE_SHAPE, benchmark_matrix, benchmark_names, generated_matrix
from benchmarks.timing import print_row, race, report_speed
from sgdlab import ClosedFormRegression, SGDLinearRegression
from sgdlab.linear.landscape import Landscape

REG_WEIGHT = 1e-4
TARGET = 1e-8
MOST_SAG_EPOCHS = 1000
PLAIN_EPOCHS = 10
SECONDS = 0.3

Tables = Iterator[tuple[str, np.ndarray, np.ndarray]]


def real_tables() -> Tables:
    return ((name, *benchmark_matrix(name)) for name in benchmark_names())


def generated_tables() -> Tables:
    for rows, columns in [*SHAPES, WIDE_SHAPE]:
        yield f"{rows:,}×{columns:,}", *generated_matrix(rows, columns)


def landscape_of(X: np.ndarray, y: np.ndarray, reg_weight: float) -> Landscape:
    exact = ClosedFormRegression(reg_weight).fit(X, y)
    return Landscape(X, y, reg_weight, exact.coef_, exact.intercept_)


def ours(X: np.ndarray, y: np.ndarray, reg_weight: float = REG_WEIGHT) -> SGDLinearRegression:
    return SGDLinearRegression(reg_weight=reg_weight).fit(X, y)


def scaled(peer: Ridge | SGDRegressor, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Fit `peer` on standardised columns; its coefficients and intercept in the user's units."""
    scaler = StandardScaler()
    peer.fit(scaler.fit_transform(X), y)
    coef = peer.coef_ / scaler.scale_
    return np.append(coef, peer.intercept_ - coef @ scaler.mean_)


def sgd_regressor(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return scaled(SGDRegressor(alpha=REG_WEIGHT, random_state=0), X, y)  # its default alpha, and our λ


def sag(X: np.ndarray, y: np.ndarray, epochs: int) -> np.ndarray:
    return scaled(Ridge(len(X) * REG_WEIGHT, solver="sag", tol=0, max_iter=epochs, random_state=0), X, y)


def sag_epochs_needed(X: np.ndarray, y: np.ndarray, landscape: Landscape) -> tuple[int, float]:
    """The fewest epochs, to a tenth, that bring SAG to the target; or its default limit. And its excess."""

    def excess(epochs: int) -> float:
        return landscape.excess(sag(X, y, epochs))[0]

    too_few, enough = 0, 16
    while (reached := excess(enough)) > TARGET:
        if enough == MOST_SAG_EPOCHS:
            return enough, reached
        too_few, enough = enough, min(4 * enough, MOST_SAG_EPOCHS)
    while enough - too_few > max(1, enough / 10):
        middle = (too_few + enough) // 2
        if (tried := excess(middle)) <= TARGET:
            enough, reached = middle, tried
        else:
            too_few = middle
    return enough, reached


def report_default(title: str, tables: Tables) -> None:
    print(f"\nDefault SGD and scaler + SGDRegressor, {title}: excess loss (epochs), and time at λ = 1e-4")
    print_row(["", "λ = 0", "λ = 1e-4", "peer's excess", "sgdlab", "peer", "ratio"])
    ratios = []
    for name, X, y in tables:
        cells = [name]
        for reg_weight in (0.0, REG_WEIGHT):
            landscape, model = landscape_of(X, y, reg_weight), ours(X, y, reg_weight)
            cells.append(f"{landscape.excess(model.track_[-1])[0]:.0e} ({len(model.history_)})")
        cells.append(f"{landscape.excess(sgd_regressor(X, y))[0]:.0e}")
        our_time, peer_time = race(partial(ours, X, y), partial(sgd_regressor, X, y), seconds=SECONDS)
        ratios.append(peer_time / our_time)
        print_row([*cells, f"{our_time * 1e3:,.2f} ms", f"{peer_time * 1e3:,.2f} ms", f"{ratios[-1]:.1f}×"])
    print_row(["geometric mean", *[""] * 5, f"{geometric_mean(ratios):.1f}×"])


def against_sag() -> Iterator[tuple[str, float, float]]:
    for name, X, y in real_tables():
        epochs, excess = sag_epochs_needed(X, y, landscape_of(X, y, REG_WEIGHT))
        our_time, peer_time = race(partial(ours, X, y), partial(sag, X, y, epochs), seconds=SECONDS)
        yield f"{name} ({epochs}, {excess:.0e})", our_time, peer_time


def plain_epochs() -> Iterator[tuple[str, float, float]]:
    """Both get standardised columns and the same step per row. Only ours also records each epoch's loss."""
    for name, X, y in generated_tables():
        X = StandardScaler(copy=False).fit_transform(X)
        step = 0.1 / X.shape[1]
        plain = SGDLinearRegression(step, PLAIN_EPOCHS, reg_weight=REG_WEIGHT, standardize=False)
        rate = 2 * step / min(plain.batch_size, len(X))
        peer = SGDRegressor(learning_rate="constant", eta0=rate, max_iter=PLAIN_EPOCHS, tol=None)
        our_time, peer_time = race(partial(plain.fit, X, y), partial(peer.fit, X, y), seconds=SECONDS)
        yield f"{name} (R² {plain.score(X, y):.3f}, {peer.score(X, y):.3f})", our_time, peer_time


def main() -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")
        if benchmark_names():
            report_default("real tables", real_tables())
            title = f"Default SGD and scaler + SAG stopped at {TARGET:.0e} (SAG's epochs, its excess loss)"
            report_speed(title, against_sag())
        report_default("generated tables", generated_tables())
        report_speed(f"{PLAIN_EPOCHS} shuffled plain epochs and SGDRegressor's", plain_epochs())
