"""What a model has learned, by the user's own columns and in the target's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sgdlab.models.model import LinearWeights, Model
from sgdlab.tables.dataset import Dataset
from sgdlab.tables.encoders import CategoryEncoder, Encoder
from sgdlab.tables.preparation import Preparation
from sgdlab.tables.profile import sample_positions

Predictor = Callable[[np.ndarray], np.ndarray]
MOST_LEVELS = 20
AVERAGED_ROWS = 150
MOST_SHUFFLED = 100
MOST_CELLS = 300_000


@dataclass(frozen=True)
class Probe:
    """A sample of rows whose columns are varied to see how a model responds."""

    preparation: Preparation
    values: list[np.ndarray]
    X: np.ndarray
    actual: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, rows: np.ndarray, most: int) -> "Probe":
        most = min(most, max(20, MOST_CELLS // len(dataset.feature_names)))
        rows = rows[sample_positions(len(rows), most)]
        values = dataset.preparation.values(dataset.frame, rows)
        return cls(dataset.preparation, values, dataset.preparation.matrix(values), dataset.actual[rows])

    def with_column(self, X: np.ndarray, column: int, values: np.ndarray) -> np.ndarray:
        """X, changed in place to hold `values` in one of the user's columns."""
        X[:, self.preparation.spans[column]] = self.preparation.encoders[column].features(values).T
        return self.preparation.with_products(X)

    def grid(self, column: int, points: int) -> np.ndarray:
        """The commonest categories, or even steps over all but the most extreme values."""
        encoder, values = self.preparation.encoders[column], self.values[column]
        if isinstance(encoder, CategoryEncoder):
            return np.sort(np.argsort(encoder.shares)[-MOST_LEVELS:])
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) <= 10:
            return distinct if len(distinct) > 1 else np.array([encoder.low, encoder.high])
        low, high = np.nanquantile(values, [0.005, 0.995])
        return np.linspace(low, high, points)


@dataclass(frozen=True)
class Dependence:
    """The mean prediction as one or two columns move over their grids and the rest stay as they are."""

    encoders: list[Encoder]
    grids: list[np.ndarray]
    predictions: np.ndarray  # one axis per column
    values: list[np.ndarray]  # the same columns in the probe's rows
    actual: np.ndarray


def column_importance(dataset: Dataset, model: Model, repeats: int = 3) -> pd.Series:
    """How much the RMSE grows when a column is shuffled among the test rows; largest first."""
    split = dataset.split
    probe = Probe.of(dataset, split.test if len(split.test) >= 10 else split.train, 2_000)
    rng, X = np.random.default_rng(0), probe.X.copy()

    def rmse(X: np.ndarray) -> float:
        return np.sqrt(np.mean((model.predict_matrix(X) - probe.actual) ** 2))

    intact, growth = rmse(X), {}
    for column in heaviest_columns(model.preparation, model.weights, X):
        values = probe.values[column]
        shuffled = [rmse(probe.with_column(X, column, rng.permutation(values))) for _ in range(repeats)]
        growth[probe.preparation.encoders[column].name] = np.mean(shuffled) - intact
        probe.with_column(X, column, values)
    return pd.Series(growth).sort_values(ascending=False)


def heaviest_columns(preparation: Preparation, weights: Any, X: np.ndarray) -> np.ndarray:
    """Every column, or in a very wide table those with the largest weights."""
    is_linear = isinstance(weights, LinearWeights)
    reach = weights.coef if is_linear else np.linalg.norm(weights.coefs[0], axis=1) / weights.input_scale
    by_column = np.add.reduceat(
        np.abs(reach * X.std(axis=0))[: len(preparation.means)], [s.start for s in preparation.spans]
    )
    return np.sort(np.argsort(by_column)[-MOST_SHUFFLED:])


def partial_dependence(predict: Predictor, probe: Probe, columns: list[int]) -> Dependence:
    grids = [probe.grid(column, 40 if len(columns) == 1 else 25) for column in columns]
    points = [axis.ravel() for axis in np.meshgrid(*grids, indexing="ij")]
    # With no other column to average over, one row says it all.
    others = probe.X[: 1 if len(columns) == len(probe.values) else None]
    count = int(np.clip(MOST_CELLS // others.shape[1] // len(points[0]), 20, AVERAGED_ROWS))
    others = others[sample_positions(len(others), count)]
    totals = np.zeros(len(points[0]))
    for rows in np.array_split(others, min(len(others), 1 + others.size * len(totals) // MOST_CELLS)):
        X = np.repeat(rows, len(totals), axis=0)
        for column, values in zip(columns, points, strict=True):
            probe.with_column(X, column, np.tile(values, len(rows)))
        totals += predict(X).reshape(len(rows), -1).sum(axis=0)
    predictions = (totals / len(others)).reshape([len(grid) for grid in grids])
    encoders = [probe.preparation.encoders[column] for column in columns]
    return Dependence(encoders, grids, predictions, [probe.values[c] for c in columns], probe.actual)


def column_shares(model: Model, row: pd.DataFrame) -> tuple[float, pd.Series]:
    """The prediction for the average row, and what each column adds to reach this row's prediction.

    These are Shapley values: columns are switched from average to actual one at a time, in several
    orders. They always add up, and are exact for a linear model.
    """
    preparation = model.preparation
    actual = preparation.matrix(preparation.values(row))[0]
    average = preparation.with_products(np.resize(preparation.means, (1, len(actual))))
    count, rng = len(preparation.encoders), np.random.default_rng(0)
    owner = np.repeat(np.arange(count), [span.stop - span.start for span in preparation.spans])
    owner = np.resize(owner, len(actual))  # products are recomputed, so theirs does not matter
    orders = [rng.permutation(count) for _ in range(int(np.clip(1000 // count, 1, 16)))]
    shares = np.zeros(count)
    for turns in [*orders, *(count - 1 - turns for turns in orders)]:
        predictions = [
            model.predict_matrix(
                preparation.with_products(np.where(turns[owner] < steps[:, None], actual, average))
            )
            for steps in np.array_split(np.arange(count + 1), count // 200 + 1)
        ]
        shares += np.diff(np.concatenate(predictions))[turns]
    base = float(model.predict_matrix(average)[0])
    return base, pd.Series(shares / (2 * len(orders)), preparation.column_names)
