"""Ridge regression as a rival to the committee, so that a linear table costs no accuracy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sgdlab.linear.path import regularization_path
from sgdlab.network.kernels.forward import Sizes, layers_of, weight_count
from sgdlab.network.trainer.recipe import RIDGE_VALUES
from sgdlab.network.trainer.rows import Units
from sgdlab.network.trainer.validation import Split, evenly_spaced
from sgdlab.network.weights import NetworkWeights

NARROW = 0.01  # inputs this small leave the clip and the sigmoids straight


@dataclass(frozen=True)
class Ridge:
    """Predicts the standardised target from X in the user's units."""

    coef: np.ndarray
    intercept: float
    units: Units

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray, rows: np.ndarray, units: Units) -> "Ridge":
        sample = evenly_spaced(rows, RIDGE_VALUES // X.shape[1])
        path = regularization_path(X[sample], (y[sample] - units.target_mean) / units.target_scale)
        best = int(np.argmax(path.reg_weights == path.best))
        return cls(path.coefs[best], path.intercepts[best] + path.coefs[best] @ units.input_mean, units)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (X - self.units.input_mean) @ self.coef + self.intercept

    def as_network(self, sizes: Sizes) -> NetworkWeights:
        """The same line, carried by one unit of each layer, whose slope at 0 is ¼."""
        weights = np.zeros(weight_count(sizes), np.float32)
        first, second, third = layers_of(weights, sizes)
        first[:-1, 0] = self.coef * self.units.input_scale
        second[0, 0], third[0], third[-1] = 4, 4 / NARROW, self.intercept
        return replace(self.units, input_scale=self.units.input_scale / NARROW).export(weights, sizes)


def held_out_predictions(
    X: np.ndarray, y: np.ndarray, splits: list[Split], units: Units, pause: Callable[[], None]
) -> np.ndarray:
    predictions = []
    for training, validation in splits:
        pause()
        predictions.append(Ridge.fit(X, y, training, units).predict(X[validation]))
    return np.concatenate(predictions)
