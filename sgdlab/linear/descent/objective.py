"""The loss that descent minimises, in the coordinates where it takes its steps."""

from typing import NamedTuple

import numpy as np

from sgdlab.training.checks import read_only
from sgdlab.training.scaling import Scaling

# An optimal loss below this share of the initial loss counts as a perfect fit.
PERFECT_FIT = 1e-11


class Objective(NamedTuple):
    """mean((Zu + u0 − t)²) + λ·Σ metric·u², for Z = (X − centre)·inverse_scale and t = y − offset.

    A weight vector is u followed by u0. Z is never stored: kernels centre each row as they read it.
    """

    X: np.ndarray
    y: np.ndarray
    centre: np.ndarray
    inverse_scale: np.ndarray  # 0 for a column that is left out
    offset: float
    reg_weight: float
    metric: np.ndarray
    learns_bias: bool

    @classmethod
    def as_given(cls, X: np.ndarray, y: np.ndarray, reg_weight: float, fit_intercept: bool) -> "Objective":
        zeros, ones = np.zeros(X.shape[1]), np.ones(X.shape[1])
        return cls(read_only(X), read_only(y), zeros, ones, 0.0, float(reg_weight), ones, fit_intercept)

    def standardised(self, scaling: Scaling) -> "Objective":
        """The objective on standardised columns, whose weights the penalty then falls on."""
        if self.learns_bias:
            scale = _reciprocal(scaling.spread)
            return self._replace(centre=scaling.mean, inverse_scale=scale, offset=float(self.y.mean()))
        scale = np.where(scaling.spread > 0, scaling.spread, np.abs(scaling.mean))
        return self._replace(inverse_scale=_reciprocal(scale))

    def equilibrated(self, scaling: Scaling) -> "Objective":
        """The same loss on columns of mean square 1. Centring settles the bias, so none is learnt."""
        centred = self.standardised(scaling)
        inverse_scale = _reciprocal(np.hypot(scaling.spread, scaling.mean - centred.centre))
        metric = (inverse_scale * _reciprocal(self.inverse_scale)) ** 2
        metric[inverse_scale == 0] = 1
        return centred._replace(inverse_scale=inverse_scale, metric=metric, learns_bias=False)

    def without_rows(self) -> "Objective":
        """Enough to convert weights, without keeping the table alive."""
        return self._replace(X=np.empty((0, 0)), y=np.empty(0))

    def rows(self, chosen: slice | np.ndarray) -> np.ndarray:
        """Some rows of Z."""
        Z = self.X[chosen] - self.centre
        Z *= self.inverse_scale
        return Z

    def initial_loss(self) -> float:
        target = self.y - self.offset
        return float(np.einsum("i,i", target, target)) / len(target)

    def to_user_units(self, weights: np.ndarray) -> np.ndarray:
        """The coefficients followed by the intercept."""
        model = weights.copy()
        coef = model[:-1]
        coef *= self.inverse_scale
        model[-1] += self.offset - coef.dot(self.centre)
        return model

    def from_user_units(self, model: np.ndarray) -> np.ndarray:
        """The inverse of `to_user_units`, for one model or a stack of them."""
        weights = np.empty_like(model)
        weights[..., :-1] = model[..., :-1] * _reciprocal(self.inverse_scale)
        bias = model[..., -1] - self.offset + model[..., :-1] @ self.centre
        weights[..., -1] = bias if self.learns_bias else 0
        return weights


def _reciprocal(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
