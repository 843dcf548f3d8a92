"""The sigmoid network as a scikit-learn estimator."""

import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from sgdlab.errors import InputError
from sgdlab.network.trainer.course import Course
from sgdlab.network.trainer.recipe import plan, refuse_if_too_large
from sgdlab.network.trainer.rows import check_rows
from sgdlab.network.weights import NetworkWeights
from sgdlab.training.checks import check_choice, check_flag, check_number, prediction_array, training_arrays
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback
from sgdlab.training.optimisers import METHODS
from sgdlab.training.scaling import column_scaling
from sgdlab.training.schedules import SCHEDULES

NUMBERS = {"step_size": float, "epochs": int, "batch_size": int, "reg_weight": float}


class SigmoidNetwork(RegressorMixin, BaseEstimator):
    """a = σ(σ(xW₁ + b₁)W₂ + b₂)W₃ + b₃ with m and k hidden units, on scaled inputs and target.

    With `reg_weight="auto"`, several networks are cross-validated and then merged into one. With a
    number, one network is trained once. `method="auto"` is Adam. `schedule="auto"` keeps a given
    `step_size` constant, and lets the automatic one rise and decay.

    Fitted: `weights_` (with `coefs_` and `intercepts_`), `history_`, `settings_`, and
    `held_out_predictions_`: for each validation row, the prediction of networks that did not train
    on it, and NaN for the other rows.
    """

    def __init__(
        self,
        m: int = 64,
        k: int = 32,
        *,
        step_size: float | str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        reg_weight: float | str = "auto",
        method: str = "auto",
        schedule: str = "auto",
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.m = m
        self.k = k
        self.step_size = step_size
        self.epochs = epochs
        self.batch_size = batch_size
        self.reg_weight = reg_weight
        self.method = method
        self.schedule = schedule
        self.warm_start = warm_start
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, folds: Folds | None = None, callback: Callback | None = None
    ) -> "SigmoidNetwork":
        """Train. `folds` say which rows may be held out together; `callback` returns True to stop."""
        given = self._given_settings()
        if self.warm_start and self.__sklearn_is_fitted__():
            return self.resume(X, y, folds, callback, given.get("epochs"))
        self.__dict__.pop("weights_", None)  # a fit that fails leaves the estimator unfitted
        X, y = self._checked(X, y)
        sizes = X.shape[1], int(self.m), int(self.k)
        chosen = plan(len(X), sizes, given)
        refuse_if_too_large(sizes, chosen, len(X))
        rng = np.random.default_rng(self.random_state)
        if folds is None and not NUMBERS.keys() <= given.keys():
            folds = _random_folds(len(X), rng)
        self._course = Course(X, y, sizes, chosen, rng)
        return self._run(X, y, folds, callback)

    def resume(
        self,
        X: Any,
        y: Any,
        folds: Folds | None = None,
        callback: Callback | None = None,
        epochs: int | None = None,
    ) -> "SigmoidNetwork":
        """Go on from the weights and optimiser state: finish a stopped run, or train for `epochs` more.

        The fitted network is replaced only by one with a lower validation error.
        """
        check_is_fitted(self)
        given, course = self._given_settings(), self._course
        settings = course.plan.settings
        if epochs is not None:
            check_number("epochs", epochs, whole=True)
        same_shape = (*np.shape(X)[1:], self.m, self.k) == course.sizes
        if not same_shape or given.get("method", "adam") != settings.method:
            raise InputError("Training can only go on with the same features, m, k and method. Fit afresh.")
        X, y = self._checked(X, y)
        if folds is None and self._folds is not None:
            folds = self._folds if len(self._folds.ids) == len(X) else _random_folds(len(X), course.rng)
        if _fingerprint(X, y, folds) != self._fingerprint:
            column_scaling(X)  # refuses NaN
            course.best = course.result = None  # errors on other rows are no bar to beat
        if epochs is not None or course.history.outcome != "stopped":
            given["epochs"] = epochs or settings.epochs
            course.restart_schedule(replace(settings, **given))
        return self._run(X, y, folds, callback)

    def snapshot(self) -> NetworkWeights:
        """A copy of the weights in training, for use inside the callback."""
        return self._course.snapshot()

    def predict(self, X: Any) -> np.ndarray:
        X = prediction_array(self, X)
        return self.weights_.predict(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def _run(
        self, X: np.ndarray, y: np.ndarray, folds: Folds | None, callback: Callback | None
    ) -> "SigmoidNetwork":
        self._folds, self._fingerprint = folds, _fingerprint(X, y, folds)
        self.history_ = self._course.history
        result = self._course.run(X, y, folds, callback)
        self.weights_ = result.weights
        self.coefs_, self.intercepts_ = list(result.weights.coefs), list(result.weights.intercepts)
        used = replace(self._course.plan.settings, epochs=len(self.history_), reg_weight=result.reg_weight)
        self.settings_ = asdict(used)
        self.held_out_predictions_ = np.full(len(y), np.nan)
        self.held_out_predictions_[result.validated] = result.predictions
        return self

    def _checked(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = training_arrays(self, X, y)
        check_rows(len(X))
        return X, y

    def _given_settings(self) -> dict[str, Any]:
        """The settings that are not on "auto", checked."""
        for name in ("m", "k"):
            check_number(name, getattr(self, name), whole=True)
        for name, kind in NUMBERS.items():
            check_number(name, getattr(self, name), whole=kind is int, zero=name == "reg_weight", auto=True)
        check_choice("method", self.method, ("auto", *METHODS))
        check_choice("schedule", self.schedule, ("auto", *SCHEDULES))
        check_flag("warm_start", self.warm_start)
        if self.random_state is not None:
            check_number("random_state", self.random_state, whole=True, zero=True)
        kinds = NUMBERS | {"method": str, "schedule": str}
        values = vars(self)
        return {name: kind(values[name]) for name, kind in kinds.items() if values[name] != "auto"}


def _random_folds(rows: int, rng: np.random.Generator) -> Folds:
    return Folds.random(rows, min(10, rows), int(rng.integers(2**32)))


def _fingerprint(X: np.ndarray, y: np.ndarray, folds: Folds | None) -> list[int]:
    parts = [X[:: 1 + X.size // 100_000], y, *([] if folds is None else [folds.ids])]
    return [zlib.crc32(np.ascontiguousarray(part).data) for part in parts]
