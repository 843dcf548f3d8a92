"""What a training run reports: its history afterwards, and its progress meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal


@dataclass
class History:
    """One entry per epoch. Losses are in the target's squared units."""

    initial_loss: float
    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)  # empty without validation rows
    seconds: list[float] = field(default_factory=list)  # since training began
    outcome: Literal["running", "converged", "finished", "stopped", "diverged"] = "running"

    def __len__(self) -> int:
        return len(self.loss)


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the whole fit, from 0 to 1
    stage: str = "Training"
    history: History | None = None


# Called between short kernel calls. Returning True stops the work.
Callback = Callable[[Progress], bool | None]
