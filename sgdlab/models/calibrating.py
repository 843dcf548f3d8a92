"""Learning a model's intervals from its errors on rows that it was not fitted to."""

from dataclasses import replace

import numpy as np

from sgdlab.linear.held_out import held_out_predictions
from sgdlab.linear.path import regularization_path
from sgdlab.models.explanations import MOST_CELLS, heaviest_columns
from sgdlab.models.intervals import Calibration, ErrorScale
from sgdlab.models.model import Weights
from sgdlab.tables.dataset import Dataset
from sgdlab.tables.encoders import CategoryEncoder
from sgdlab.tables.profile import sample_positions
from sgdlab.training.folds import Folds

MOST_ROWS = 20_000
MOST_FEATURES = 100
MOST_RATIOS = 999
FEWEST_ROWS_FOR_A_SCALE = 30


def calibrate(dataset: Dataset, weights: Weights, held_out: np.ndarray) -> Calibration:
    """`held_out` is each row's prediction by a fit that did not see it, or NaN."""
    X, y, rows = dataset.X, dataset.y, np.flatnonzero(~np.isnan(held_out))
    rows = rows[sample_positions(len(rows), MOST_ROWS)]
    X = X[rows, : X.shape[1] if X.shape[1] <= MOST_FEATURES else 0]
    fitted, errors = held_out[rows], np.abs(y[rows] - held_out[rows])

    inputs = np.column_stack([fitted, X])
    spreads = np.where(inputs.std(axis=0) > 0, inputs.std(axis=0), 1)
    scale = ErrorScale(inputs.mean(axis=0), spreads, np.zeros(len(spreads) + 1), 0.0, 0.0, 0.0)
    log_scales = np.zeros(len(rows))
    if len(rows) >= FEWEST_ROWS_FOR_A_SCALE and errors.std() > 0:
        # The offset stops a few lucky near-zero errors from dominating the logarithm.
        scale, log_scales = _fit_scale(scale, scale.terms(X, fitted), np.log(errors + 0.2 * errors.mean()))

    ratios = np.sort(errors / np.exp(log_scales))
    if len(ratios) > MOST_RATIOS:
        ranks = np.ceil((len(ratios) + 1) * np.arange(1, MOST_RATIOS + 1) / (MOST_RATIOS + 1))
        ratios = ratios[ranks.astype(int) - 1]
    return Calibration(scale, ratios, _guess_errors(dataset, weights), float(y.std()))


def _fit_scale(scale: ErrorScale, terms: np.ndarray, log_errors: np.ndarray) -> tuple[ErrorScale, np.ndarray]:
    """The scale, and each row's own log scale from a fit without it: its own error must not shrink its ratio."""
    path = regularization_path(terms, log_errors, reg_weights=np.geomspace(100, 1e-3, 11))
    best = int(np.argmax(path.reg_weights == path.best))
    log_scales = held_out_predictions(
        terms, log_errors, path.reg_weights[best], 0.0, Folds.random(len(terms))
    )
    # The floor keeps an unusual row from being given an interval that few real rows have earned.
    low, high = float(np.quantile(log_scales, 0.15)), float(log_scales.max())
    intercept = float(path.intercepts[best])
    return replace(scale, weights=path.coefs[best], intercept=intercept, low=low, high=high), np.maximum(
        log_scales, low
    )


def _guess_errors(dataset: Dataset, weights: Weights) -> np.ndarray:
    preparation = dataset.preparation
    X = dataset.X[sample_positions(len(dataset.y), min(500, max(20, MOST_CELLS // dataset.X.shape[1])))]
    known, errors = weights.predict(X), np.zeros(len(preparation.encoders))
    for column in heaviest_columns(preparation, weights, X):
        encoder, blanked = preparation.encoders[column], X.copy()
        unknown = len(encoder.levels) if isinstance(encoder, CategoryEncoder) else np.nan
        blanked[:, preparation.spans[column]] = encoder.features(np.array([unknown])).T
        errors[column] = np.sqrt(np.mean((weights.predict(preparation.with_products(blanked)) - known) ** 2))
    return errors
