"""Validation at the estimators' door, so that kernels can trust what they are given."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from sgdlab.errors import InputError


def training_arrays(estimator: BaseEstimator, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """X and y as contiguous float64. Whether X is finite is left to the first pass over it."""
    if _is_ready(X, ndim=2) and _is_ready(y, ndim=1) and len(X) == len(y) and np.isfinite(y).all():
        # scikit-learn's checks take longer than a whole small fit.
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        return X, y
    try:
        X, y = validate_data(
            estimator, X, y, dtype=np.float64, order="C", ensure_all_finite=False, y_numeric=True
        )
        return X, np.ascontiguousarray(y, dtype=np.float64)
    except ValueError as error:
        raise InputError(str(error)) from error


def prediction_array(estimator: BaseEstimator, X: Any) -> np.ndarray:
    check_is_fitted(estimator)
    try:
        return validate_data(estimator, X, dtype=np.float64, order="C", reset=False)
    except ValueError as error:
        raise InputError(str(error)) from error


def check_number(
    name: str, value: Any, *, whole: bool = False, zero: bool = False, auto: bool = False
) -> None:
    """Require a positive number; `zero` and `auto` also admit 0 and "auto"."""
    if auto and isinstance(value, str) and value == "auto":
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and (0 < value < np.inf or (zero and value == 0))):
        wanted = f"a {'whole ' if whole else ''}number {'of 0 or more' if zero else 'above 0'}"
        raise InputError(f"{name} must be {wanted}" + (' or "auto"' if auto else "") + f", not {value!r}.")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _is_ready(array: Any, ndim: int) -> bool:
    return (
        type(array) is np.ndarray
        and array.ndim == ndim
        and array.dtype == np.float64
        and array.flags.c_contiguous
        and array.size > 0
    )
