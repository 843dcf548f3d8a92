"""Linear regression by mini-batch stochastic gradient descent."""

import secrets
import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sgdlab.errors import InputError
from sgdlab.linear.base import LinearRegressor
from sgdlab.linear.descent.classic import ClassicLearner
from sgdlab.linear.descent.objective import Objective
from sgdlab.linear.descent.self_tuning import SelfTuningLearner
from sgdlab.linear.descent.state import State
from sgdlab.linear.descent.track import Track
from sgdlab.training.checks import check_choice, check_flag, check_number, check_squares, training_arrays
from sgdlab.training.history import Callback, History, Progress
from sgdlab.training.loop import check_divergence, train
from sgdlab.training.optimisers import METHODS
from sgdlab.training.scaling import column_scaling
from sgdlab.training.schedules import SCHEDULES

SELF_TUNING = "self-tuning"


class SGDLinearRegression(LinearRegressor):
    """Minimise mean((Xw + w0 − y)²) + reg_weight·‖w‖² by mini-batch descent from zero.

    `method` is "sgd", "momentum" or "adam". "auto" is "sgd" when `step_size` is a number, and otherwise
    the self-tuning solver, which runs until it is at the optimum and ignores `schedule` and `average`.
    With `standardize`, the steps and the penalty are on standardised columns and a centred target.
    With `warm_start`, `fit` goes on from the weights and optimiser state of the last one.

    Fitted: `coef_` and `intercept_` (also `w` and `w0`), `history_`, `method_`, `step_size_`, and `track_`,
    whose rows are the coefficients and intercept after each of `track_epochs_`.
    """

    n_features_in_: int
    history_: History
    _state: State
    _track: Track

    def __init__(
        self,
        step_size: float | str = "auto",
        epochs: int | str = "auto",
        batch_size: int = 128,
        reg_weight: float = 0.0,
        *,
        method: str = "auto",
        schedule: str = "constant",
        average: bool = False,
        standardize: bool = True,
        fit_intercept: bool = True,
        shuffle: bool = True,
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.step_size = step_size
        self.epochs = epochs
        self.batch_size = batch_size
        self.reg_weight = reg_weight
        self.method = method
        self.schedule = schedule
        self.average = average
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.shuffle = shuffle
        self.warm_start = warm_start
        self.random_state = random_state

    @property
    def w(self) -> np.ndarray:
        return self.coef_

    @property
    def w0(self) -> float:
        return self.intercept_

    def fit(self, X: Any, y: Any, callback: Callback | None = None) -> Self:
        """A `callback` that returns True stops training, which keeps the weights reached so far."""
        self._check_settings()
        learner = self._learner(*training_arrays(self, X, y))
        for name in ("coef_", "intercept_"):  # a run that fails must not leave an old model behind
            self.__dict__.pop(name, None)

        def model() -> np.ndarray:
            return learner.objective.to_user_units(learner.weights)

        def record(progress: Progress) -> bool | None:
            if len(self.history_) > self._track.epochs[-1]:
                self._track.add(len(self.history_), model())
            return callback is not None and callback(progress)

        try:
            train(learner, self.history_, learner.epochs, record)
            self._check_outcome(learner)
        finally:
            self.step_size_ = learner.step_size
            self.track_, self.track_epochs_ = np.array(self._track.points), np.array(self._track.epochs)
        fitted = model()
        self.coef_, self.intercept_ = fitted[:-1], float(fitted[-1])
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _check_settings(self) -> None:
        check_number("step_size", self.step_size, auto=True)
        check_number("epochs", self.epochs, whole=True, auto=True)
        check_number("batch_size", self.batch_size, whole=True)
        check_number("reg_weight", self.reg_weight, zero=True)
        check_choice("method", self.method, ("auto", *METHODS))
        check_choice("schedule", self.schedule, SCHEDULES)
        for name in ("average", "standardize", "fit_intercept", "shuffle", "warm_start"):
            check_flag(name, getattr(self, name))
        if self.random_state is not None:
            check_number("random_state", self.random_state, whole=True, zero=True)

    def _learner(self, X: np.ndarray, y: np.ndarray) -> ClassicLearner | SelfTuningLearner:
        step_size = None if isinstance(self.step_size, str) else self.step_size
        epochs = None if isinstance(self.epochs, str) else int(self.epochs)
        method = self.method if self.method != "auto" else SELF_TUNING if step_size is None else "sgd"
        objective = Objective.as_given(X, y, self.reg_weight, bool(self.fit_intercept))
        if self.standardize or method == SELF_TUNING:
            scaling = column_scaling(X)
            if self.standardize:
                objective = objective.standardised(scaling)
            if method == SELF_TUNING:
                objective = objective.equilibrated(scaling)
        self._start_or_resume(method, objective)
        self.method_ = method
        run = (objective, self._state, min(int(self.batch_size), len(X)), self.shuffle)
        if method == SELF_TUNING:
            return SelfTuningLearner(*run, epochs=epochs)
        return ClassicLearner(
            *run, step_size=step_size, epochs=epochs, schedule=self.schedule, average=self.average
        )

    def _start_or_resume(self, method: str, objective: Objective) -> None:
        initial_loss = objective.initial_loss()
        check_squares(np.array(initial_loss))
        seed = secrets.randbits(64) if self.random_state is None else int(self.random_state)
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            self._state = State.start(method, objective, seed, np.zeros(self.n_features_in_ + 1))
            self._track = Track(objective.to_user_units(self._state.weights))
            self.history_ = History(initial_loss)
            return
        if len(self.coef_) != self.n_features_in_:
            given, self.n_features_in_ = self.n_features_in_, len(self.coef_)
            raise InputError(
                f"A warm start needs the {len(self.coef_)} columns of the last fit, not {given}. "
                "Set warm_start=False to start afresh."
            )
        if not self._state.can_resume(method, objective):
            weights = objective.from_user_units(np.append(self.coef_, self.intercept_))
            self._state = State.start(method, objective, seed, weights)
        # Divergence is judged against this, and new data may have a larger loss than the old.
        self.history_.initial_loss = max(self.history_.initial_loss, initial_loss)

    def _check_outcome(self, learner: ClassicLearner | SelfTuningLearner) -> None:
        if self.history_.outcome == "stopped":  # perhaps within an epoch, at weights not yet checked
            check_divergence(learner, self.history_, learner.losses()[0])
        elif self.history_.outcome == "finished" and self.method_ == SELF_TUNING and self.epochs == "auto":
            advice = "The columns are all but dependent: raise reg_weight, or use ClosedFormRegression."
            message = f"SGD had not reached the optimum after {learner.epochs} epochs. {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
