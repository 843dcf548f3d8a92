"""Networks that train side by side, one for each prior and fold, as one learner of the shared loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from sgdlab.network.kernels.descent import outputs
from sgdlab.network.trainer.member import Member
from sgdlab.network.trainer.recipe import Settings, stable_step
from sgdlab.network.trainer.rows import Rows
from sgdlab.network.trainer.validation import Split
from sgdlab.training.loop import DIVERGENCE_FACTOR


@dataclass(frozen=True)
class Checkpoint:
    """The committee after one epoch. Losses and predictions are of the standardised target."""

    weights: list[list[np.ndarray]]  # by prior, then by fold
    predictions: np.ndarray  # (priors, validation rows), each by the network that did not train on the row
    loss: float  # of their best blend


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
        self._probe = rows.inputs_at(splits[0].training[:9])
        self._inputs = [rows.inputs_at(split.validation) for split in splits]

    def run_epoch(self) -> Iterator[float]:
        pairs = [pair for team in self.members for pair in zip(team, self.splits, strict=True)]
        for done, (member, split) in enumerate(pairs):
            for share in member.run_epoch(self.rows, split.training, self.settings, self.epoch):
                if not member.loss <= DIVERGENCE_FACTOR:
                    return
                yield (done + share) / len(pairs)
        self.epoch += 1

    def losses(self) -> tuple[float, float | None]:
        losses = [member.loss for team in self.members for member in team]
        # The batches' losses were taken before the last step, which may itself have blown up.
        first = self.members[0][0]
        typical = np.sort(np.abs(outputs(first.weights, first.sizes, self._probe)))[len(self._probe) // 2]
        if not (typical <= DIVERGENCE_FACTOR**0.5 and all(loss <= DIVERGENCE_FACTOR for loss in losses)):
            return np.inf, None
        loss = self.unit * sum(losses) / len(losses)
        return loss, self.unit * self.validate() if len(self.validated) else None

    def validate(self) -> float:
        """The validation loss now. The weights are kept if it is the lowest yet."""
        predictions = np.array([self._held_out_predictions(team) for team in self.members], np.float64)
        _, loss = best_blend(predictions, self.targets)
        if self.best is None or loss < self.best.loss:
            weights = [[member.weights.copy() for member in team] for team in self.members]
            self.best = Checkpoint(weights, predictions, loss)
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


def best_blend(predictions: np.ndarray, targets: np.ndarray, alone: bool = False) -> tuple[np.ndarray, float]:
    """The candidates whose plain average has the least squared error, and that error.

    Equal shares leave little to overfit on few rows. With `alone`, the best single candidate.
    """
    blends = np.eye(len(predictions)) if alone else _equal_shares(len(predictions))
    with np.errstate(over="ignore", invalid="ignore"):  # the loop reports divergence
        errors = predictions - targets
        losses = np.square(np.einsum("bc,cn->bn", blends, errors)).mean(axis=1)
    return np.flatnonzero(blends[losses.argmin()]), float(losses.min())


@cache
def _equal_shares(count: int) -> np.ndarray:
    subsets = np.array([*product((0, 1), repeat=count)][1:])
    return subsets / subsets.sum(axis=1, keepdims=True)
