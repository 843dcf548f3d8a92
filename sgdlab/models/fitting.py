"""Fitting a model of any kind to a table, with scores and intervals from rows that it did not see."""

from concurrent.futures import CancelledError
from dataclasses import fields, replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sgdlab.errors import InputError
from sgdlab.linear.closed_form import ClosedFormRegression
from sgdlab.linear.held_out import held_out_predictions
from sgdlab.linear.path import RegularizationPath, regularization_path
from sgdlab.linear.sgd import SGDLinearRegression
from sgdlab.models.calibrating import calibrate
from sgdlab.models.evidence import Fit
from sgdlab.models.model import KINDS, LinearWeights, Model, Weights
from sgdlab.models.scores import score
from sgdlab.network.estimator import SigmoidNetwork
from sgdlab.phrases import listing
from sgdlab.tables.dataset import Dataset, prepare
from sgdlab.tables.profile import sample_positions
from sgdlab.tables.setup import Setup
from sgdlab.training.checks import check_choice, check_number
from sgdlab.training.history import Callback

L1_RATIOS = {"ols": 0.0, "ridge": 0.0, "lasso": 1.0, "elastic_net": 0.5}
SETTINGS = {
    "ols": [],
    "ridge": ["reg_weight"],
    "lasso": ["reg_weight"],
    "elastic_net": ["reg_weight", "l1_ratio"],
    "sgd": list(SGDLinearRegression().get_params()),
    "network": list(SigmoidNetwork().get_params()),
}
SGD_VALIDATION_CELLS = 4_000_000


def fit(
    frame: pd.DataFrame,
    target: str,
    model: str = "ridge",
    *,
    callback: Callback | None = None,
    **options: Any,
) -> Model:
    """Fit `model` to predict `target` from the other columns.

    `options` are the fields of `Setup`, such as `test_size`, and the model's own settings, such as
    `reg_weight`. Unless it is given, λ is chosen by validation within the training rows.
    """
    choices = {choice.name: options.pop(choice.name) for choice in fields(Setup) if choice.name in options}
    _check_options(model, options)
    return fit_dataset(prepare(frame, target, **choices), model, callback, **options).model


def fit_dataset(dataset: Dataset, kind: str, callback: Callback | None = None, **options: Any) -> Fit:
    _check_options(kind, options)
    started = perf_counter()
    if kind == "network":
        network = SigmoidNetwork(**options).fit(dataset.X, dataset.y, dataset.folds, callback)
        return network_fit(dataset, network, options, perf_counter() - started)
    if kind == "sgd":
        return sgd_fit(dataset, _train_sgd(dataset, callback, **options), options, perf_counter() - started)
    weights, settings = _train_exactly(dataset, kind, callback, **options)
    seconds = perf_counter() - started
    penalty = settings["reg_weight"], settings["l1_ratio"]
    held_out = held_out_predictions(dataset.X, dataset.y, *penalty, dataset.folds)
    settings = {name: settings[name] for name in SETTINGS[kind]}
    return _assess(dataset, kind, weights, settings, options, held_out, seconds)


def sgd_fit(dataset: Dataset, sgd: SGDLinearRegression, options: dict[str, Any], seconds: float) -> Fit:
    used = {"reg_weight": sgd.reg_weight, "step_size": sgd.step_size_, "epochs": len(sgd.history_)}
    if sgd.history_.outcome == "converged" and sgd.standardize and sgd.fit_intercept:
        # It has landed on the exact fit, and so shares its errors.
        held_out = held_out_predictions(dataset.X, dataset.y, sgd.reg_weight, 0.0, dataset.folds)
    else:
        held_out = _held_out_by_refitting(dataset, sgd)
    weights = LinearWeights(sgd.coef_, float(sgd.intercept_))
    return _assess(dataset, "sgd", weights, options | used, options, held_out, seconds)


def network_fit(dataset: Dataset, network: SigmoidNetwork, options: dict[str, Any], seconds: float) -> Fit:
    settings = {"m": network.m, "k": network.k, **network.settings_}
    held_out = network.held_out_predictions_
    return _assess(dataset, "network", network.weights_, settings, options, held_out, seconds)


def dataset_path(dataset: Dataset, l1_ratio: float, callback: Callback | None = None) -> RegularizationPath:
    return regularization_path(
        dataset.X, dataset.y, l1_ratio, cv=path_cv(dataset, l1_ratio), callback=callback
    )


def path_cv(dataset: Dataset, l1_ratio: float) -> Any:
    """Leave-one-out is exact and free for ridge, but would leak between rows of one group or period."""
    return "auto" if l1_ratio == 0 and dataset.split.clusters is None else dataset.folds


def _train_exactly(
    dataset: Dataset, kind: str, callback: Callback | None, reg_weight: Any = None, l1_ratio: Any = None
) -> tuple[Weights, dict[str, Any]]:
    X, y = dataset.X, dataset.y
    l1_ratio = L1_RATIOS[kind] if l1_ratio is None else l1_ratio
    if kind == "ols":
        reg_weight = 0.0
    elif reg_weight in (None, "auto"):
        reg_weight = dataset_path(dataset, l1_ratio, callback).best
    check_number("reg_weight", reg_weight, zero=True)
    if l1_ratio == 0 or reg_weight == 0:
        exact = ClosedFormRegression(reg_weight).fit(X, y)
        weights = LinearWeights(exact.coef_, float(exact.intercept_))
    else:
        path = regularization_path(X, y, l1_ratio, [reg_weight], cv=None, callback=callback)
        weights = LinearWeights(path.coefs[0], float(path.intercepts[0]))
    return weights, {"reg_weight": reg_weight, "l1_ratio": l1_ratio}


def _train_sgd(
    dataset: Dataset, callback: Callback | None, reg_weight: Any = None, **options: Any
) -> SGDLinearRegression:
    X, y = dataset.X, dataset.y
    if reg_weight in (None, "auto"):
        cv, standardize = path_cv(dataset, 0), options.get("standardize", True)
        reg_weight = regularization_path(X, y, cv=cv, standardize=standardize, callback=callback).best
    sgd = SGDLinearRegression(reg_weight=reg_weight, **options).fit(X, y, callback=callback)
    if sgd.history_.outcome == "stopped":
        raise CancelledError
    return sgd


def _held_out_by_refitting(dataset: Dataset, sgd: SGDLinearRegression) -> np.ndarray:
    """A run that ends short of the optimum has errors of its own, so it is repeated without each fold.

    A large table takes fewer folds, and a sample of rows for as many steps as the whole run had.
    """
    X, y, folds = dataset.X, dataset.y, dataset.folds
    held_out = np.full(len(y), np.nan)
    for fold in folds.validated[-max(1, SGD_VALIDATION_CELLS // X.size) :]:
        rows = np.flatnonzero(folds.training_mask(fold))
        sample = rows[sample_positions(len(rows), max(1000, SGD_VALIDATION_CELLS // X.shape[1]))]
        epochs = round(len(sgd.history_) * len(rows) / len(sample))
        refit = clone(sgd).set_params(epochs=epochs).fit(X[sample], y[sample])
        held_out[folds.ids == fold] = refit.predict(X[folds.ids == fold])
    return held_out


def _assess(
    dataset: Dataset,
    kind: str,
    weights: Weights,
    settings: dict[str, Any],
    options: dict[str, Any],
    held_out: np.ndarray,
    seconds: float,
) -> Fit:
    split, target, preparation = dataset.split, dataset.target, dataset.preparation
    smearing = target.smearing((dataset.y - held_out)[~np.isnan(held_out)])
    calibration = calibrate(dataset, weights, held_out)
    plain = {
        name: value.item() if isinstance(value, np.generic) else value for name, value in settings.items()
    }
    model = Model(kind, plain, preparation, target, weights, smearing, calibration, len(split.train))

    test_predictions = model.predict_values(preparation.values(dataset.frame, split.test))
    scores = {
        "validation": score(dataset.actual[split.train], target.to_units(held_out, smearing)),
        "test": score(dataset.actual[split.test], test_predictions),
    }
    model = replace(model, scores={rows: found for rows, found in scores.items() if found})
    return Fit(model, options, held_out[dataset.judged], test_predictions, seconds)


def _check_options(kind: str, options: dict[str, Any]) -> None:
    check_choice("model", kind, list(KINDS))
    if unknown := [name for name in options if name not in SETTINGS[kind]]:
        known = [*SETTINGS[kind], *(choice.name for choice in fields(Setup)[1:])]
        raise InputError(f"{KINDS[kind]} has no setting {listing(unknown)}. It takes {', '.join(known)}.")
