"""Validation at the estimators' door, so that kernels can trust what they are given."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from sgdlab.errors import InputError


def training_arrays(estimator: BaseEstimator, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """X and y as contiguous float64. Whether X is finite is left to the first pass over it."""
    if _are_ready(X, y):
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        return _as_float64(X), _as_float64(y)
    return _converted(partial(validate_data, estimator), X, y)


def numeric_arrays(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """`training_arrays` for a plain function."""
    return (_as_float64(X), _as_float64(y)) if _are_ready(X, y) else _converted(check_X_y, X, y)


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


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def check_share(name: str, value: Any) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_squares(squares: np.ndarray) -> None:
    """Sums of squares show whether their data was finite, which spares a pass over it."""
    if not np.isfinite(squares).all():
        raise InputError(
            "The data holds NaN, infinity or values too large to square. Fill or drop them first."
        )


def read_only(array: np.ndarray) -> np.ndarray:
    """A view for a kernel, which would otherwise compile once for writable arrays and once for pandas'."""
    view = array.view()
    view.flags.writeable = False
    return view


def _converted(validate: Callable[..., Any], X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        X, y = validate(X, y, dtype=np.float64, order="C", ensure_all_finite=False, y_numeric=True)
        y = _as_float64(y)
    except ValueError as error:
        if "could not convert string" in str(error):
            raise InputError(
                f"X and y must hold numbers, not text ({error}). Encode the text first."
            ) from error
        raise InputError(str(error)) from error
    if not np.isfinite(y).all():  # None becomes NaN only in the conversion
        raise InputError("y holds NaN or infinity. Drop those rows first.")
    return X, y


def _are_ready(X: Any, y: Any) -> bool:
    """Whether scikit-learn's checks, which take longer than a whole small fit, can be skipped."""
    return _is_ready(X, ndim=2) and _is_ready(y, ndim=1) and len(X) == len(y) and bool(np.isfinite(y).all())


def _is_ready(array: Any, ndim: int) -> bool:
    is_plain = type(array) is np.ndarray and array.dtype.char in "fd"
    return is_plain and array.ndim == ndim and array.size > 0


def _as_float64(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float64)
