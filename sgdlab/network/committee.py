"""Networks that train side by side, one for each prior and fold, as one learner of the shared loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from sgdlab.network.descent import outputs
from sgdlab.network.member import Member
from sgdlab.network.recipe import Settings, stable_step
from sgdlab.network.rows import Rows
from sgdlab.network.validation import Split


@dataclass(frozen=True)
class Checkpoint:
    """The committee after one epoch. Losses and predictions are of the standardised target."""

    weights: list[list[np.ndarray]]  # by prior, then by fold
    predictions: np.ndarray  # (priors, validation rows), each by the network that did not train on the row
    blend: np.ndarray  # the priors whose average predicts best
    loss: float  # of that average


class Committee:
    def __init__(
        self, members: list[list[Member]], rows: Rows, splits: list[Split], settings: Settings, unit: float
    ) -> None:
        """`members` go by prior, then by split. `unit` turns a loss into the target's squared units."""
        self.members, self.rows, self.splits, self.settings, self.unit = members, rows, splits, settings, unit
        self.epoch = 0
        self.best: Checkpoint | None = None
        self.validated = np.concatenate([split.validation for split in splits])
        self.targets = rows.targets[self.validated]
        self._inputs = [rows.inputs_at(split.validation) for split in splits]
        subsets = np.array([*product((0, 1), repeat=len(members))][1:], np.float32)
        self._blends = subsets / subsets.sum(axis=1, keepdims=True)

    def run_epoch(self) -> Iterator[float]:
        pairs = [pair for team in self.members for pair in zip(team, self.splits, strict=True)]
        for done, (member, split) in enumerate(pairs):
            for share in member.run_epoch(self.rows, split.training, self.settings, self.epoch):
                yield (done + share) / len(pairs)
        self.epoch += 1

    def losses(self) -> tuple[float, float | None]:
        losses = [member.loss for team in self.members for member in team]
        # The batches' losses were taken before the last step, which may itself have blown up.
        finite = all(np.isfinite(team[0].weights[-1]) for team in self.members)
        loss = self.unit * sum(losses) / len(losses) if finite else np.inf
        return loss, self.unit * self.validate() if len(self.validated) else None

    def validate(self) -> float:
        """The validation loss now. The weights are kept if it is the lowest yet."""
        predictions = np.array([self._held_out_predictions(team) for team in self.members])
        with np.errstate(over="ignore", invalid="ignore"):  # the loop reports divergence
            losses = np.square(self._blends @ predictions - self.targets).mean(axis=1)
        loss = float(losses.min())
        if self.best is None or loss < self.best.loss:
            weights = [[member.weights.copy() for member in team] for team in self.members]
            self.best = Checkpoint(weights, predictions, np.flatnonzero(self._blends[losses.argmin()]), loss)
        return loss

    def converged(self) -> bool:
        """Never: a sigmoid network's plateaus look like convergence, and the best epoch is kept anyway."""
        return False

    def stable_step(self) -> float:
        member = self.members[0][0]
        return min(
            stable_step(self.settings.method, member.sizes, member.reg_weight), self.settings.step_size / 2
        )

    def _held_out_predictions(self, team: list[Member]) -> np.ndarray:
        pairs = zip(team, self._inputs, strict=True)
        return np.concatenate([outputs(member.weights, member.sizes, inputs) for member, inputs in pairs])
