"""A fitted model: it prepares a table's rows and predicts them in the target's own units."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.models.intervals import Calibration
from sgdlab.models.scores import Scores
from sgdlab.tables.preparation import Preparation
from sgdlab.tables.reading import ColumnFormat
from sgdlab.tables.target import Target

KINDS = {
    "ols": "Least squares",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "elastic_net": "Elastic net",
    "sgd": "SGD",
    "network": "Network",
}


class Weights(Protocol):
    def predict(self, X: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class LinearWeights:
    coef: np.ndarray
    intercept: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        # Unlike BLAS, this adds up a row in the same order wherever the row stands.
        return np.einsum("ij,j->i", np.ascontiguousarray(X), self.coef) + self.intercept


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    kind: str
    settings: dict[str, Any]  # as used, including those chosen by validation
    preparation: Preparation
    target: Target
    weights: Weights
    smearing: float
    calibration: Calibration
    training_rows: int
    scores: dict[str, Scores] = field(default_factory=dict)  # on "validation" and "test" rows
    # How the training file spelt numbers and dates, for new files that leave it open.
    formats: dict[str, ColumnFormat] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<sgdlab model: {self.kind} for {self.target.name!r}, {self.settings}>"

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """One value per row. Columns are found by name, in any order or letter case."""
        return self.predict_values(self.preparation.values(frame))

    def predict_interval(self, frame: pd.DataFrame, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds that hold the true value for about `level` of rows like the training ones."""
        _, lower, upper = self.predict_values_with_interval(self.preparation.values(frame), level)
        return lower, upper

    @property
    def coefficients(self) -> pd.Series:
        """A linear model's intercept and weights by feature name, in the table's units."""
        if not isinstance(self.weights, LinearWeights):
            raise InputError("A network has no coefficients. Fit a linear model, such as ridge, for those.")
        names = ["(intercept)", *self.preparation.feature_names]
        return pd.Series([self.weights.intercept, *self.weights.coef], index=names, name="coefficient")

    def save(self, path: str | PathLike[str]) -> None:
        from sgdlab.models.file import save  # which imports this module

        save(self, path)

    def predict_matrix(self, X: np.ndarray) -> np.ndarray:
        return self.target.to_units(self.weights.predict(X), self.smearing)

    def predict_values(self, values: list[np.ndarray]) -> np.ndarray:
        predictions = np.empty(len(values[0]))
        for rows, X in self.preparation.blocks(values):
            predictions[rows] = self.predict_matrix(X)
        return predictions

    def predict_values_with_interval(self, values: list[np.ndarray], level: float) -> np.ndarray:
        """Three rows: predictions, lower bounds and upper bounds."""
        ratio = self.calibration.ratio_at(level)
        guessed = [e.is_guessed(column) for e, column in zip(self.preparation.encoders, values, strict=True)]
        for_guesses = self.calibration.guess_reach(guessed, level)
        results = np.empty((3, len(values[0])))
        for rows, X in self.preparation.blocks(values):
            fitted = self.weights.predict(X)
            reach = np.hypot(ratio * self.calibration.scale.predict(X, fitted), for_guesses[rows])
            results[0, rows] = self.target.to_units(fitted, self.smearing)
            results[1:, rows] = self.target.to_units(np.stack([fitted - reach, fitted + reach]))
        return results
