"""A whole fit, which can be stopped and resumed: train a committee, then make it one network."""

from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

import numpy as np

from sgdlab.network.kernels.forward import Sizes, weight_count
from sgdlab.network.trainer.committee import Checkpoint, Committee, best_blend
from sgdlab.network.trainer.finishing import Finish
from sgdlab.network.trainer.member import Member
from sgdlab.network.trainer.recipe import MERGING_STEPS, Plan, Settings
from sgdlab.network.trainer.rows import Rows, Units
from sgdlab.network.trainer.validation import splits
from sgdlab.network.weights import NetworkWeights
from sgdlab.training.folds import Folds
from sgdlab.training.history import Callback, History, Progress
from sgdlab.training.loop import train

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Result:
    weights: NetworkWeights
    reg_weight: float
    validated: np.ndarray
    predictions: np.ndarray  # for the `validated` rows, in the target's units
    loss: float  # of those predictions, on the standardised target


class Course:
    """Holds no rows between calls, so that a fitted estimator can keep it."""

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
        self._finish: Finish | None = None

    def snapshot(self) -> NetworkWeights:
        student = self._finish.student if self._finish else None
        return self.units.export((student or self.members[-1][0]).weights, self.sizes)

    def restart_schedule(self, settings: Settings) -> None:
        self.plan, self.epoch = replace(self.plan, settings=settings), 0

    def run(self, X: np.ndarray, y: np.ndarray, folds: Folds | None, callback: Callback | None) -> Result:
        """Go on to the end of the schedule, or until told to stop. Returns the best result of any call."""
        resumed = self.history.outcome == "stopped"
        committee = self._committee(Rows.of(X, y, self.units), folds)
        size = len(self.members) * len(committee.splits)
        # In time order the validation rows are the latest, which the final network must not go without.
        refit = folds is not None and folds.in_time_order and self.plan.refit
        share = size / (size + (1 if refit else MERGING_STEPS if size > 1 else 0))

        training = stage(callback, "Training", 0, share, self.history)
        train(committee, self.history, self.plan.settings.epochs - self.epoch, training)
        self.epoch = committee.epoch
        if not len(committee.validated):
            reg_weight = self.members[0][0].reg_weight
            self.result = Result(self.snapshot(), reg_weight, committee.validated, np.empty(0), np.inf)
            return self.result

        name = "Refitting on all rows" if refit else "Merging into one network"
        new = self._conclude(committee, X, y, refit, stage(callback, name, share, 1, self.history))
        old, completed = self.result, resumed and self.history.outcome == "finished"
        # A stopped run's result also gives way to the finished one that merely equals it.
        self.result = (
            new if old is None or new.loss < old.loss or (completed and new.loss == old.loss) else old
        )
        return self.result

    def _conclude(
        self, committee: Committee, X: np.ndarray, y: np.ndarray, refit: bool, callback: Callback
    ) -> Result:
        """The best epoch's networks made into one or, after a stop, the best of them."""
        stopped = self.history.outcome == "stopped"
        if stopped:
            committee.validate()  # the epoch that was cut short may be the best, or the only one
        self.best = best = committee.best
        assert best is not None
        (leader,), _ = best_blend(best.predictions, committee.targets, alone=True)
        weights = self.units.export(best.weights[leader][0], self.sizes)
        predictions = best.predictions[leader]
        if not stopped and self.plan.settings.reg_weight is None:
            self._finish = Finish(committee, X, y, self.units, callback)
            try:
                blend, blended = self._finish.choose(self.plan.with_ridge, alone=refit)
                weights, predictions = self._finish.network(blend, refit, len(self.history)), blended
            except CancelledError:
                self.history.outcome = "stopped"
            finally:
                self._finish = None
        loss = float(np.square(predictions - committee.targets).mean())
        predictions = self.units.target_mean + self.units.target_scale * predictions
        return Result(weights, self.members[leader][0].reg_weight, committee.validated, predictions, loss)

    def _committee(self, rows: Rows, folds: Folds | None) -> Committee:
        parts = splits(len(rows), folds, self.plan, weight_count(self.sizes))
        if not self.members:
            sample = rows.inputs_at(self.rng.integers(len(rows), size=SAMPLE_ROWS))
            for prior in self.plan.priors:
                method, streams = self.plan.settings.method, self.rng.spawn(len(parts))
                self.members.append([Member(self.sizes, method, prior.strength, rng) for rng in streams])
                for member in self.members[-1]:
                    member.initialise(prior, sample, self.units)
        count = min(len(parts), len(self.members[0]))  # new folds may be fewer, or more
        self.members = [team[:count] for team in self.members]
        unit = self.units.target_scale**2
        committee = Committee(self.members, rows, parts[:count], self.plan.settings, unit)
        committee.epoch, committee.best = self.epoch, self.best
        return committee


def stage(
    callback: Callback | None, name: str, start: float, end: float, history: History | None = None
) -> Callback:
    """A callback that reports one stage's progress as part of a whole."""

    def report(progress: Progress) -> bool | None:
        fraction = min(start + (end - start) * progress.fraction, end)
        return callback is not None and callback(Progress(fraction, name, history))

    return report
