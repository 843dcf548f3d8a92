"""Standard errors, intervals and tests for least squares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from sgdlab.errors import InputError
from sgdlab.linear.exact.leave_one_out import FULL_LEVERAGE
from sgdlab.linear.exact.problem import Task
from sgdlab.linear.exact.shapes import pose
from sgdlab.linear.exact.tall import TallProblem
from sgdlab.training.checks import check_flag, check_share, numeric_arrays


@dataclass(frozen=True)
class Inference:
    """Each array has the intercept first, if there is one, and NaN for a term the data cannot identify."""

    estimates: np.ndarray
    standard_errors: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_values: np.ndarray
    vif: np.ndarray  # variance inflation factors; NaN for the intercept
    r_squared: float  # uncentred without an intercept
    adjusted_r_squared: float
    residual_sd: float
    residual_df: int
    dependent: np.ndarray  # indices of the columns of X that take part in an exact dependence


def least_squares_inference(
    X: Any, y: Any, *, robust: bool = False, level: float = 0.95, fit_intercept: bool = True
) -> Inference:
    """Two-sided t intervals and tests. `robust` allows for unequal error variances (HC3)."""
    check_flag("robust", robust)
    check_flag("fit_intercept", fit_intercept)
    check_share("level", level)
    if level in (0, 1):
        raise InputError(f"level must lie strictly between 0 and 1, such as 0.95, not {level!r}.")
    problem = pose(Task(*numeric_arrays(X, y), fit_intercept=fit_intercept))
    coef, intercept, rank, dependent = problem.solve(0.0)
    residual_df = problem.count - rank - int(fit_intercept)
    residuals = np.concatenate([block[:, -1] - block[:, :-1] @ coef for block in problem.centred_blocks()])
    unexplained, total = residuals @ residuals, np.sum((problem.task.y - problem.mean[-1]) ** 2)
    variance = unexplained / residual_df if residual_df else np.nan

    estimates, errors, vif = np.full((3, len(coef) + 1), np.nan)
    if isinstance(problem, TallProblem):
        values, _, vectors = problem.spectrum
        root = vectors / (values * problem.count**0.5)  # root·rootᵀ is the inverse of centred XᵀX
        terms = np.append(0, problem.kept + 1)
        estimates[terms] = np.append(intercept, coef[problem.kept])
        errors[terms] = np.sqrt(_variances(problem, root, variance, residuals if robust else None))
        vif[terms[1:]] = np.sum(root**2, axis=1) * problem.count * problem.size**2
        unidentified = np.append(dependent + 1, [] if _identifies_intercept(problem) else [0]).astype(int)
        estimates[unidentified] = errors[unidentified] = vif[unidentified] = np.nan

    shown = slice(0 if fit_intercept else 1, None)
    estimates, errors = estimates[shown], errors[shown]
    margin = stdtrit(residual_df, (1 + level) / 2) * errors
    with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no error
        p_values = 2 * stdtr(residual_df, -np.abs(estimates / errors))
    total = total if np.ptp(problem.task.y) or (total and not fit_intercept) else np.nan
    return Inference(
        estimates=estimates,
        standard_errors=errors,
        lower=estimates - margin,
        upper=estimates + margin,
        p_values=p_values,
        vif=vif[shown],
        r_squared=float(1 - unexplained / total),
        adjusted_r_squared=float(1 - variance * (problem.count - int(fit_intercept)) / total),
        residual_sd=float(np.sqrt(variance)),
        residual_df=residual_df,
        dependent=dependent,
    )


def _variances(
    problem: TallProblem, root: np.ndarray, variance: float, residuals: np.ndarray | None
) -> np.ndarray:
    """Of the intercept and the kept weights: classical, or robust if given the residuals.

    The estimates are `loadings` times the coordinates of y in an orthonormal basis of the columns.
    """
    constant = problem.task.fit_intercept / problem.count**0.5
    loadings = np.zeros((len(root) + 1, root.shape[1] + 1))
    loadings[0, -1], loadings[0, :-1], loadings[1:, :-1] = constant, -problem.mean[problem.kept] @ root, root
    if residuals is None:
        return variance * np.sum(loadings**2, axis=1)
    to_basis = np.zeros((len(problem.mean), loadings.shape[1]))
    to_basis[problem.kept, :-1] = root
    covariance, start = np.zeros((loadings.shape[1],) * 2), 0
    for block in problem.centred_blocks():
        basis = block @ to_basis
        basis[:, -1] = constant
        freedom = 1 - np.einsum("ij,ij->i", basis, basis)
        # A row that is fitted exactly says nothing of its own error, so it is given the average.
        deviations = np.full(len(block), np.sqrt(variance))
        np.divide(
            residuals[start : start + len(block)], freedom, out=deviations, where=freedom > FULL_LEVERAGE
        )
        basis *= deviations[:, None]
        covariance += basis.T @ basis
        start += len(block)
    return np.maximum(np.sum(loadings @ covariance * loadings, axis=1), 0)


def _identifies_intercept(problem: TallProblem) -> bool:
    """False if a dependence involves the constant: x4 = x3 + 2 does, x4 = 2·x3 does not."""
    null, doubt = problem.directions.null, problem.directions.doubt
    means = problem.mean[problem.kept] / problem.size
    return bool(np.linalg.norm(means @ null) <= (np.abs(means) + 1) @ (doubt * null.any(axis=1)))
