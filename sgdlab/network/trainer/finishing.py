"""From a trained committee to the one network that the user gets."""

from concurrent.futures import CancelledError
from copy import deepcopy
from dataclasses import replace
from math import ceil

import numpy as np

from sgdlab.network.kernels.descent import outputs
from sgdlab.network.trainer import ridge
from sgdlab.network.trainer.committee import Committee, best_blend
from sgdlab.network.trainer.member import Member
from sgdlab.network.trainer.merging import lessons
from sgdlab.network.trainer.recipe import MERGING_STEPS, Settings, stable_step
from sgdlab.network.trainer.rows import Rows, Units
from sgdlab.network.trainer.validation import every_row
from sgdlab.network.weights import NetworkWeights
from sgdlab.training.history import Callback, History, Progress
from sgdlab.training.loop import train

STUDENT_STRENGTH = 10.0  # of the penalty; lessons have no noise, so λ is still tiny
STUDENT_BATCH = 64


class Finish:
    """Its methods raise CancelledError when the callback says to stop."""

    def __init__(
        self, committee: Committee, X: np.ndarray, y: np.ndarray, units: Units, callback: Callback
    ) -> None:
        assert committee.best is not None
        self.committee, self.best = committee, committee.best
        self.X, self.y, self.units, self.callback = X, y, units, callback
        self.sizes = committee.members[0][0].sizes
        self.student: Member | None = None

    def choose(self, with_ridge: bool, alone: bool) -> tuple[np.ndarray, np.ndarray]:
        """The candidates to learn from, and their held-out predictions. Ridge is numbered after the priors."""
        candidates, targets = self.best.predictions, self.committee.targets
        # Ridge needs three rows to choose its λ.
        with_ridge = with_ridge and min(len(split.training) for split in self.committee.splits) >= 3
        if with_ridge:
            line = ridge.held_out_predictions(self.X, self.y, self.committee.splits, self.units, self._pause)
            candidates = np.vstack([candidates, line])
        blend, _ = best_blend(candidates, targets, alone)
        if with_ridge and best_blend(candidates, targets, alone=True)[0][0] == len(candidates) - 1:
            # The best of many blends always looks a little better than it is.
            gain = (line - targets) ** 2 - (candidates[blend].mean(axis=0) - targets) ** 2
            if gain.mean() <= 0.5 * gain.std() / len(gain) ** 0.5:
                blend = np.array([len(candidates) - 1])
        return blend, candidates[blend].mean(axis=0)

    def network(self, blend: np.ndarray, refit: bool, epochs: int) -> NetworkWeights:
        """One network that predicts as the `blend` does; with `refit`, having trained on all rows."""
        priors = [prior for prior in blend if prior < len(self.best.weights)]
        line = None
        if len(priors) < len(blend):
            self._pause()
            line = ridge.Ridge.fit(self.X, self.y, np.arange(len(self.X)), self.units)
            if not priors:
                return line.as_network(self.sizes)

        # The last prior has the weakest penalty, and so the most units still in use.
        self.student = student = deepcopy(self.committee.members[priors[-1]][0])
        student.restart_from(self.best.weights[priors[-1]][0])
        teams = [self.best.weights[prior] for prior in priors]
        settings = self.committee.settings
        step_size = min(settings.step_size, stable_step(settings.method, self.sizes, 0))
        settings = replace(settings, schedule="decay", epochs=epochs, step_size=step_size)
        if refit:
            self._train(student, self.committee.rows, settings)
        elif len(blend) * len(teams[0]) > 1:
            self._merge(student, teams, line, settings)
        return self.units.export(student.weights, self.sizes)

    def _merge(
        self, student: Member, teams: list[list[np.ndarray]], line: ridge.Ridge | None, settings: Settings
    ) -> None:
        def teacher(X: np.ndarray, inputs: np.ndarray) -> np.ndarray:
            opinions = [
                np.mean([outputs(weights, self.sizes, inputs) for weights in team], axis=0) for team in teams
            ]
            return np.mean([*opinions, line.predict(X)] if line else opinions, axis=0)

        weights = len(teams) * len(teams[0]) * student.weights.size
        rows = lessons(self.X, self.units, teacher, weights, student.rng, self._pause)
        steps = MERGING_STEPS * settings.epochs * ceil(len(self.X) / settings.batch_size)
        batch_size = max(settings.batch_size, STUDENT_BATCH)
        epochs = ceil(steps * min(batch_size, len(self.X)) / len(rows))
        student.strength = STUDENT_STRENGTH
        self._train(student, rows, replace(settings, epochs=epochs, batch_size=batch_size))

    def _train(self, student: Member, rows: Rows, settings: Settings) -> None:
        history = History(initial_loss=1)
        alone = Committee([[student]], rows, every_row(len(rows)), settings, unit=1)
        train(alone, history, settings.epochs, self.callback)
        if history.outcome == "stopped":
            raise CancelledError

    def _pause(self) -> None:
        if self.callback(Progress(0)):
            raise CancelledError
