"""A fit from start to finish, which can be stopped and resumed: train a committee, then make it one network."""

from copy import deepcopy
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from sgdlab.network import recipe
from sgdlab.network.committee import Checkpoint, Committee
from sgdlab.network.forward import Sizes, weight_count
from sgdlab.network.member import Member
from sgdlab.network.merging import blank_lessons, write_lessons
from sgdlab.network.recipe import Plan, Settings
from sgdlab.network.rows import Rows, Units
from sgdlab.network.validation import Split, splits
from sgdlab.network.weights import NetworkWeights
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback, History, Progress
from sgdlab.training.loop import train

SAMPLE_ROWS = 200
STUDENT = 1.0
STUDENT_STEP = 0.6


@dataclass(frozen=True)
class Result:
    weights: NetworkWeights
    reg_weight: float
    validated: np.ndarray
    predictions: np.ndarray  # for the `validated` rows, in the target's units
    loss: float  # of those predictions; NaN without any


class Course:
    """Holds no rows, so that a fitted estimator can keep it."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, sizes: Sizes, plan: Plan, rng: np.random.Generator
    ) -> None:
        self.sizes, self.plan, self.rng = sizes, plan, rng
        self.units = Units.of(X, y)
        self.history = History(initial_loss=self.units.target_scale**2)
        self.members: list[list[Member]] = []
        self.epoch = 0  # within the current schedule
        self.best: Checkpoint | None = None
        self.result: Result | None = None
        self._shown: Member

    def snapshot(self) -> NetworkWeights:
        return self.units.export(self._shown.weights, self.sizes)

    def restart_schedule(self, settings: Settings) -> None:
        self.plan, self.epoch = replace(self.plan, settings=settings), 0

    def run(self, X: np.ndarray, y: np.ndarray, folds: Folds | None, callback: Callback | None) -> Result:
        """Go on to the end of the schedule, or until told to stop. Returns the best result of any call."""
        settings, rows = self.plan.settings, Rows.of(X, y, self.units)
        parts = splits(len(X), folds, self.plan, weight_count(self.sizes))
        if not self.members:
            self._recruit(rows, len(parts))
        self._shown = self.members[0][0]
        committee = Committee(self.members, rows, parts, settings, self.units.target_scale**2)
        committee.epoch, committee.best = self.epoch, self.best
        refit = folds is not None and folds.in_time_order and settings.reg_weight is None
        size = len(self.members) * len(parts)
        share = size / (size + 1) if refit else size / (size + recipe.MERGE) if size > 1 else 1
        report = Reporter(callback, self.history)

        train(committee, self.history, settings.epochs - self.epoch, report.stage("Training", share))
        self.epoch = committee.epoch
        if len(committee.validated) and self.history.outcome == "stopped":
            committee.validate()
        self.best = best = committee.best
        if best is None:
            nothing = committee.validated
            self.result = Result(self.snapshot(), self._shown.reg_weight, nothing, np.empty(0), np.nan)
            return self.result

        leader = int(np.square(best.predictions - committee.targets).mean(axis=1).argmin())
        weights, predictions = best.weights[leader][0], best.predictions[leader]
        improved = self.result is None or not self.result.loss <= best.loss
        if share < 1 and improved and self.history.outcome != "stopped":
            student = self._refit(rows, best, leader, report) if refit else self._merge(rows, best, report)
            if student is None:
                self.history.outcome = "stopped"
            else:
                weights = student
                predictions = predictions if refit else best.predictions[best.blend].mean(axis=0)
        loss = float(np.square(predictions - committee.targets).mean())
        if self.result is None or not self.result.loss <= loss:
            predictions = self.units.target_mean + self.units.target_scale * predictions.astype(np.float64)
            exported, reg_weight = self.units.export(weights, self.sizes), self.members[leader][0].reg_weight
            self.result = Result(exported, reg_weight, committee.validated, predictions, loss)
        return self.result

    def _recruit(self, rows: Rows, folds: int) -> None:
        sample = rows.inputs_at(self.rng.integers(len(rows), size=SAMPLE_ROWS))
        for prior in self.plan.priors:
            team = [
                Member(self.sizes, self.plan.settings.method, prior.strength, rng)
                for rng in self.rng.spawn(folds)
            ]
            for member in team:
                member.initialise(prior, sample, self.units)
            self.members.append(team)

    def _merge(self, rows: Rows, best: Checkpoint, report: "Reporter") -> np.ndarray | None:
        callback = report.stage("Merging into one network", 1)
        teachers = [weights for prior in best.blend for weights in best.weights[prior]]
        lessons = blank_lessons(len(rows), self.sizes[0])
        student = Member(self.sizes, self.plan.settings.method, STUDENT, deepcopy(self.rng))
        if any(
            callback(Progress(0)) for _ in write_lessons(lessons, rows, teachers, self.sizes, student.rng)
        ):
            return None
        student.weights[:], student.loss = teachers[0], 0
        settings = self.plan.settings
        batch_size = max(settings.batch_size, 64)
        epochs = ceil(
            recipe.MERGE * settings.epochs * len(rows) / settings.batch_size * batch_size / len(lessons)
        )
        settings = replace(
            settings,
            schedule="decay",
            epochs=epochs,
            batch_size=batch_size,
            step_size=settings.step_size * STUDENT_STEP,
        )
        return self._teach(student, lessons, settings, callback)

    def _refit(self, rows: Rows, best: Checkpoint, leader: int, report: "Reporter") -> np.ndarray | None:
        student = deepcopy(self.members[leader][0])
        student.weights[:] = best.weights[leader][0]
        return self._teach(student, rows, self.plan.settings, report.stage("Refitting on all rows", 1))

    def _teach(
        self, student: Member, rows: Rows, settings: Settings, callback: Callback
    ) -> np.ndarray | None:
        self._shown, history = student, History(initial_loss=1)
        everything = splits(len(rows), None, self.plan, student.weights.size)
        train(Committee([[student]], rows, everything, settings, 1), history, settings.epochs, callback)
        return None if history.outcome == "stopped" else student.weights


class Reporter:
    """Turns each stage's progress into that of the whole fit."""

    def __init__(self, callback: Callback | None, history: History) -> None:
        self.callback, self.history, self.reached = callback, history, 0.0

    def stage(self, name: str, until: float) -> Callback:
        start, self.reached = self.reached, until

        def report(progress: Progress) -> bool | None:
            whole = Progress(start + (until - start) * progress.fraction, name, self.history)
            return self.callback is not None and self.callback(whole)

        return report
