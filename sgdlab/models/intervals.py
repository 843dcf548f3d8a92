"""Conformal prediction intervals that widen where the errors are larger."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from sgdlab.errors import InputError
from sgdlab.phrases import counted, percent


@dataclass(frozen=True)
class ErrorScale:
    """A small linear model of log|error|, from the prediction and, unless they are too many, the features."""

    centres: np.ndarray  # of the prediction, then of each feature in use
    spreads: np.ndarray
    weights: np.ndarray  # one per term
    intercept: float
    low: float  # bounds on the log scale
    high: float

    def terms(self, X: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """z₀², z₀, z₁, … where z is the standardised prediction and features, clipped to ±3."""
        terms = np.empty((len(X), len(self.centres) + 1))
        z = terms[:, 1:]
        z[:, 0], z[:, 1:] = fitted, X[:, : len(self.centres) - 1]
        z -= self.centres
        z /= self.spreads
        np.clip(z, -3, 3, out=z)
        terms[:, 0] = z[:, 0] ** 2
        return terms

    def predict(self, X: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        log_scale = np.einsum("ij,j->i", self.terms(X, fitted), self.weights) + self.intercept
        return np.exp(np.clip(log_scale, self.low, self.high))


@dataclass(frozen=True)
class Calibration:
    """An interval is the prediction ± the row's error scale × a quantile of `ratios`, widened for guesses."""

    scale: ErrorScale
    ratios: np.ndarray  # |error| / scale on rows that the fit did not see, ascending
    guess_errors: np.ndarray  # by column: the typical change in a prediction when its value is guessed
    target_spread: float

    def guess_reach(self, guessed: list[np.ndarray], level: float) -> np.ndarray:
        """What guessed values add to an interval's reach. Knowing nothing costs the target's own spread."""
        total = np.zeros(len(guessed[0]))
        for rows, error in zip(guessed, self.guess_errors, strict=True):
            total[rows] += error
        return NormalDist().inv_cdf((1 + level) / 2) * np.minimum(total, self.target_spread)

    @property
    def highest_level(self) -> float:
        return len(self.ratios) / (len(self.ratios) + 1)

    def ratio_at(self, level: float) -> float:
        """A new row's ratio is equally likely to take any of the n + 1 ranks among the n known ones."""
        if not 0 < level < 1:
            raise InputError(
                f"The level of an interval must lie between 0 and 1, such as 0.9, not {level!r}."
            )
        rank = max(1, math.ceil((len(self.ratios) + 1) * level - 1e-9))
        if rank > len(self.ratios):
            raise InputError(
                f"This model's intervals rest on {counted(len(self.ratios), 'error')}, enough for a level of "
                f"{percent(math.floor(1000 * self.highest_level) / 1000)} at most. Ask for a lower level."
            )
        return float(self.ratios[rank - 1])
