"""Validated paths beside scikit-learn's and, if R has it, glmnet's.

scikit-learn gets its columns standardised for free. The lasso's peers run on their default grids, which
stop sooner than ours, and on the same folds.
"""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import PredefinedSplit

from benchmarks.closed_form import peak_copies
from benchmarks.data import SHAPES, WIDE_SHAPE, generated_matrix
from benchmarks.timing import print_row, race, report_speed
from sgdlab import regularization_path
from sgdlab.training.folds import Folds

# Reads [X, y, fold] by rows. Writes its best time, then the best λ and the coefficients there.
GLMNET = """
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
rows <- as.integer(arguments[2]); p <- as.integer(arguments[3])
table <- matrix(readBin(arguments[1], "double", rows * (p + 2)), rows, byrow = TRUE)
X <- table[, 1:p]; y <- table[, p + 1]; folds <- table[, p + 2] + 1
times <- c()
while (sum(times) < 2) times <- c(times, system.time(fit <- cv.glmnet(X, y, foldid = folds))[3])
writeBin(c(min(times), fit$lambda.min, as.vector(coef(fit, s = "lambda.min"))[-1]), arguments[1])
"""


def optimality_gap(Z: np.ndarray, y: np.ndarray, weights: np.ndarray, reg_weight: float) -> float:
    """The worst violation of the lasso's optimality conditions, as a share of λ. Z is standardised."""
    pulls = 2 * (y - y.mean() - Z @ weights) @ Z / (len(y) * reg_weight)
    return float(np.where(weights != 0, np.abs(pulls - np.sign(weights)), np.abs(pulls) - 1).max(initial=0))


def has_glmnet() -> bool:
    command = ["Rscript", "-e", "library(glmnet)"]
    return bool(shutil.which("Rscript")) and subprocess.run(command, capture_output=True).returncode == 0


def run_glmnet(X: np.ndarray, y: np.ndarray, folds: Folds) -> tuple[float, float, np.ndarray]:
    """Its seconds as timed inside R, its best λ on our scale, and the coefficients there."""
    with tempfile.TemporaryDirectory() as folder:
        script, exchange = Path(folder, "fit.R"), Path(folder, "exchange")
        script.write_text(GLMNET, encoding="utf-8")
        np.column_stack([X, y, folds.ids]).tofile(exchange)
        subprocess.run(["Rscript", script, exchange, *map(str, X.shape)], check=True)
        result = np.fromfile(exchange)
    return result[0], 2 * result[1], result[2:]


def cases() -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    for rows, columns in [*SHAPES, WIDE_SHAPE]:
        X, y = generated_matrix(rows, columns)
        yield f"{rows:,}×{columns:,}", X, (X - X.mean(axis=0)) / X.std(axis=0), y


def ridge_speeds(details: list[list[str]]) -> Iterator[tuple[str, float, float]]:
    for case, X, Z, y in cases():
        ours = partial(regularization_path, X, y)
        path = ours()
        peer = RidgeCV((len(y) - 1) * path.reg_weights)  # each refit has one row fewer
        yield case, race(ours)[0], race(partial(peer.fit, Z, y))[0]
        difference = abs(path.cv_error.min() / -peer.best_score_ - 1)
        details.append([case, f"{difference:.0e}", f"{peak_copies(ours, X):.2f}"])


def lasso_speeds(details: list[list[str]]) -> Iterator[tuple[str, float, float]]:
    with_glmnet = has_glmnet()
    for case, X, Z, y in cases():
        ours, folds = partial(regularization_path, X, y, 1.0), Folds.random(len(y))
        path, peer = ours(), LassoCV(cv=PredefinedSplit(folds.ids))
        our_time, peer_times = race(ours)[0], race(partial(peer.fit, Z, y))
        best = path.coefs[path.reg_weights == path.best][0] * path.spreads
        gaps = [optimality_gap(Z, y, best, path.best), optimality_gap(Z, y, peer.coef_, 2 * peer.alpha_)]
        if with_glmnet:
            seconds, reg_weight, coef = run_glmnet(X, y, folds)
            peer_times.append(seconds)
            gaps.append(optimality_gap(Z, y, coef * path.spreads, reg_weight))
        yield case, our_time, min(peer_times)
        shown = [*(f"{gap:.0e}" for gap in gaps), "absent"][:3]
        faster = ["LassoCV", "glmnet"][np.argmin(peer_times)]
        details.append([case, *shown, faster, f"{peak_copies(ours, X):.2f}"])


def main() -> None:
    details = [["", "difference", "memory"]]
    report_speed("Ridge path with leave-one-out, against RidgeCV", ridge_speeds(details))
    print("\nRelative difference between the two least errors, and peak memory in copies of X")
    for row in details:
        print_row(row)

    details = [["", "sgdlab", "LassoCV", "glmnet", "faster peer", "memory"]]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        report_speed(
            "Lasso path with 10 folds, against the faster of LassoCV and cv.glmnet", lasso_speeds(details)
        )
    print("\nWorst violation of optimality at each one's best λ, as a share of λ; peak memory in copies of X")
    for row in details:
        print_row(row)
