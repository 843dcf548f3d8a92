"""What every linear estimator shares once it is fitted."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from sgdlab.training.checks import prediction_array


class LinearRegressor(RegressorMixin, BaseEstimator):
    """a = Xw + w0, with the weights in the user's units. Subclasses provide `fit`."""

    coef_: np.ndarray
    intercept_: float

    def predict(self, X: Any) -> np.ndarray:
        return prediction_array(self, X) @ self.coef_ + self.intercept_
