"""How good predictions are, and whether one set beats another by more than noise."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    """Errors are in the target's own units."""

    rmse: float
    mae: float
    r_squared: float | None  # None where the target does not vary
    rows: int


def score(actual: np.ndarray, predicted: np.ndarray) -> Scores | None:
    """Over the rows that have both values; None if there are none."""
    both = ~np.isnan(actual - predicted)
    if not both.any():
        return None
    errors, variance = (actual - predicted)[both], actual[both].var()
    mean_square = np.mean(errors**2)
    r_squared = float(1 - mean_square / variance) if variance > 0 else None
    return Scores(float(np.sqrt(mean_square)), float(np.abs(errors).mean()), r_squared, len(errors))


@dataclass(frozen=True)
class Gap:
    """How much larger one model's RMSE is than another's, as a share; negative if it is smaller."""

    share: float
    is_clear: bool  # a paired t-test of the squared errors, at 5%, says it is more than noise


def gap(actual: np.ndarray, predicted: np.ndarray, reference: np.ndarray, clusters: np.ndarray | None) -> Gap:
    """Rows of one cluster err together, so each cluster counts as one piece of evidence."""
    from scipy.special import stdtrit  # slow to import, and predicting does not need it

    squares, reference_squares = (actual - predicted) ** 2, (actual - reference) ** 2
    floor = 1e-24 * np.mean(actual**2) + np.finfo(float).tiny  # two perfect fits differ only by rounding
    share = float(np.sqrt((squares.mean() + floor) / (reference_squares.mean() + floor)) - 1)
    differences = squares - reference_squares
    deviations = differences - differences.mean()
    if clusters is not None:
        deviations = np.bincount(clusters, deviations)[np.bincount(clusters) > 0]
    count = len(deviations)
    if count < 2 or abs(share) < 1e-4:
        return Gap(share, False)
    standard_error = np.sqrt(count / (count - 1)) * np.linalg.norm(deviations) / len(differences)
    return Gap(share, bool(abs(differences.mean()) > stdtrit(count - 1, 0.975) * standard_error))
