"""SGD methods raced to the closed-form fit of the same loss."""

from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from sgdlab.errors import DivergenceError
from sgdlab.linear.closed_form import ClosedFormRegression
from sgdlab.linear.diagnosis import Diagnosis, diagnose
from sgdlab.linear.landscape import Landscape
from sgdlab.linear.sgd import SGDLinearRegression
from sgdlab.models.evidence import Fit
from sgdlab.models.fitting import fit_dataset
from sgdlab.models.model import LinearWeights
from sgdlab.models.scores import Scores, score
from sgdlab.phrases import counted, duration, number, percent
from sgdlab.tables.dataset import Dataset
from sgdlab.training.history import Callback, Progress
from sgdlab.training.scaling import column_scaling

METHODS = {"sgd": "Self-tuning SGD", "plain": "Plain SGD", "momentum": "Momentum", "adam": "Adam"}
EXACT = "Closed form"


@dataclass(frozen=True)
class RaceSettings:
    """From `step_size` on, the settings apply to every method but the self-tuning one."""

    methods: tuple[str, ...] = ("sgd", "plain")
    reg_weight: float = 0.0
    standardize: bool = True
    step_size: float | str = "auto"
    epochs: int | str = "auto"
    batch_size: int = 128
    schedule: str = "constant"
    average: bool = False

    def options(self, method: str) -> dict[str, Any]:
        """The arguments of `SGDLinearRegression` for one method."""
        shared = {"reg_weight": self.reg_weight, "standardize": self.standardize}
        if method == "sgd":
            return shared
        by_hand = ("step_size", "epochs", "batch_size", "schedule", "average")
        optimiser = "sgd" if method == "plain" else method
        return {"method": optimiser, **{name: getattr(self, name) for name in by_hand}, **shared}


@dataclass(frozen=True)
class Run:
    method: str
    estimator: SGDLinearRegression
    seconds: float
    excess: np.ndarray  # the relative loss above the optimum at each point of the estimator's track
    diagnosis: Diagnosis
    step_limit: float | None  # None for methods that rescale their steps
    scores: Scores | None

    @property
    def name(self) -> str:
        return METHODS[self.method]

    @property
    def diverged(self) -> bool:
        return self.estimator.history_.outcome == "diverged"

    @property
    def seconds_at_points(self) -> np.ndarray:
        elapsed = np.array([0, *self.estimator.history_.seconds])
        return (elapsed + self.seconds - elapsed[-1]).take(self.estimator.track_epochs_, mode="clip")

    @property
    def summary(self) -> str:
        epochs = len(self.estimator.history_)
        if self.diverged:
            return f"{self.name} diverged in epoch {epochs + 1}."
        effort, excess = f"{counted(epochs, 'epoch')} and {duration(self.seconds)}", self.excess[-1]
        if self.diagnosis.verdict == "exact":
            closeness = f"within {number(max(excess, 1e-16), 1)} of the lowest possible"
            return f"{self.name} reached the exact fit in {effort}, with a loss {closeness}."
        # A percentage of a loss near zero, as with more features than rows, would say nothing.
        loss = self.estimator.history_.loss[-1]
        gap = (
            f"{percent(excess)} above it"
            if excess < 10
            else f"{number(loss)}, against {number(loss / (1 + excess))}"
        )
        return f"{self.name} did not reach the exact fit: after {effort} its loss is {gap}."


@dataclass(frozen=True)
class Race:
    settings: RaceSettings
    exact: Fit
    landscape: Landscape
    spreads: np.ndarray
    runs: list[Run]

    def coefficients(self, standardised: bool) -> pd.DataFrame:
        """Features by model. Standardised ones are per standard deviation of the feature."""
        table = {EXACT: self.exact.model.coefficients.to_numpy()[1:]}
        table |= {run.name: run.estimator.coef_ for run in self.runs if not run.diverged}
        coefficients = pd.DataFrame(table, self.exact.model.preparation.feature_names)
        return coefficients.mul(self.spreads, axis=0) if standardised else coefficients

    def table(self) -> pd.DataFrame:
        def row(epochs: int | None, excess: float | None, scores: Scores | None, seconds: float) -> dict:
            excess = excess and float(f"{excess:.2g}")
            quality = {"Test RMSE": scores and scores.rmse, "Test R²": scores and scores.r_squared}
            return {
                "Epochs": epochs,
                "Excess loss": excess,
                **quality,
                "Milliseconds": round(1000 * seconds, 1),
            }

        rows = {EXACT: row(None, 0, self.exact.model.scores.get("test"), self.exact.seconds)}
        for run in self.runs:
            excess = None if run.diverged else run.excess[-1]
            rows[run.name] = row(len(run.estimator.history_) + run.diverged, excess, run.scores, run.seconds)
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("Method")


def run_race(dataset: Dataset, settings: RaceSettings, callback: Callback | None = None) -> Race:
    X, y, reg_weight = dataset.X, dataset.y, settings.reg_weight
    exact = (
        fit_dataset(dataset, "ridge", reg_weight=reg_weight) if reg_weight else fit_dataset(dataset, "ols")
    )
    if reg_weight and not settings.standardize:
        exact = _with_weights(dataset, exact, ClosedFormRegression(reg_weight, standardize=False).fit(X, y))
    intercept, *coef = exact.model.coefficients
    landscape = Landscape(X, y, reg_weight, np.array(coef), intercept, standardize=settings.standardize)

    runs = []
    for position, method in enumerate(settings.methods):

        def report(progress: Progress, done: int = position, name: str = METHODS[method]) -> bool | None:
            return callback and callback(Progress((done + progress.fraction) / len(settings.methods), name))

        sgd, started = SGDLinearRegression(**settings.options(method)), perf_counter()
        with suppress(DivergenceError):  # here it is a result, which the diagnosis explains
            sgd.fit(X, y, callback=report)
        seconds = perf_counter() - started
        if sgd.history_.outcome == "stopped":
            raise CancelledError
        limit = landscape.step_limit(sgd.method, sgd.batch_size) if method in ("plain", "momentum") else None
        diverged = sgd.history_.outcome == "diverged"
        scores = None if diverged else _with_weights(dataset, exact, sgd).model.scores.get("test")
        runs.append(
            Run(method, sgd, seconds, landscape.excess(sgd.track_), diagnose(sgd, landscape), limit, scores)
        )
    return Race(settings, exact, landscape, column_scaling(X).spread, runs)


def _with_weights(dataset: Dataset, fit: Fit, estimator: Any) -> Fit:
    """`fit` with another linear estimator's weights and test scores. For display: its intervals are stale."""
    model = replace(fit.model, weights=LinearWeights(estimator.coef_, float(estimator.intercept_)))
    predictions = model.predict_values(dataset.preparation.values(dataset.frame, dataset.split.test))
    scores = score(dataset.actual[dataset.split.test], predictions)
    return replace(
        fit, model=replace(model, scores={"test": scores} if scores else {}), test_predictions=predictions
    )
