"""What "auto" means: every setting that the user leaves open, decided from the table's shape alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sgdlab.errors import InputError
from sgdlab.limits import MAX_NETWORK_WEIGHTS, require_memory
from sgdlab.network.backward import THIRD
from sgdlab.network.forward import Sizes, weight_count


class Prior(NamedTuple):
    """A guess at the kind of function to be learnt."""

    strength: float  # of the penalty, when it follows the noise: λ = strength × loss / rows
    sharpness: float  # the first weight of a unit that starts as a step in one column
    step_share: float  # how many of the first layer's units start so


PRIORS = (Prior(7, 4, 0.5), Prior(3, 20, 0.75), Prior(0.8, 14, 0.9))  # the safest first
ADAM_STEP = 0.025
STEPS = 4500
BATCH = 1.5
MERGE = 2.0
# Work is counted in weights × rows trained; a core does about 10¹⁰ a second.
COMMITTEE_WORK = 3.5e10
RUN_WORK = 1e11
COMMITTEE_WEIGHTS = 4_000_000


@dataclass(frozen=True)
class Settings:
    method: str
    schedule: str
    step_size: float
    epochs: int
    batch_size: int
    reg_weight: float | None  # None follows the noise


@dataclass(frozen=True)
class Plan:
    """One network is trained for each prior and fold."""

    settings: Settings
    priors: tuple[Prior, ...]
    folds: int
    fold_share: float  # of the rows
    with_ridge: bool
    refit: bool  # on all rows afterwards, when folds are in time order


def plan(rows: int, sizes: Sizes, given: dict[str, Any]) -> Plan:
    """`given` holds the fields of `Settings` that are not on "auto"."""
    weights = weight_count(sizes)
    batch_size = given.get("batch_size", int(np.clip(8 * round(BATCH * rows**0.5 / 8), 16, 256)))
    steps = STEPS * max(rows / 1000, 1) ** 0.2
    rows_seen = min(max(steps * min(batch_size, rows), 10 * rows), RUN_WORK / row_work(sizes))
    epochs = given.get("epochs", int(np.clip(rows_seen / rows, 3, 500)))
    method = given.get("method", "adam")
    settings = Settings(
        method=method,
        schedule="constant" if "step_size" in given else "decay",
        step_size=stable_step(method, sizes, given.get("reg_weight", 0)),
        epochs=epochs,
        batch_size=batch_size,
        reg_weight=None,
    )

    fold_share = 0.2 if rows < 5000 else 0.1
    affordable = min(COMMITTEE_WORK / (row_work(sizes) * rows * epochs), COMMITTEE_WEIGHTS / weights)
    priors = PRIORS[: 1 if "reg_weight" in given else max(1, int(affordable))]
    folds = 1 if "reg_weight" in given else int(np.clip(affordable / len(priors), 1, 5))
    with_ridge = not given and min(rows, sizes[0]) <= 500 and min(rows, 4 * sizes[0]) * sizes[0] <= 1e6
    return Plan(replace(settings, **given), priors, folds, fold_share, with_ridge, "reg_weight" not in given)


def row_work(sizes: Sizes) -> int:
    """The cost of one row: about the number of weights, but narrow layers are not cheap in proportion."""
    p, m, k = sizes
    return (p + 4) * max(m, 48) + (m + 4) * max(k, 32)


def refuse_if_too_large(sizes: Sizes, chosen: Plan, rows: int) -> None:
    what, cure = "A {:,}×{:,}×{:,}×1 network".format(*sizes), "Use fewer units or fewer columns."
    weights = weight_count(sizes)
    if weights > MAX_NETWORK_WEIGHTS:
        raise InputError(f"{what} has {weights:,} weights, and the limit is {MAX_NETWORK_WEIGHTS:,}. {cure}")
    # Each member has its weights, two running means and two checkpoints; results are in float64.
    members = len(chosen.priors) * chosen.folds
    require_memory(weights * (20 * members + 40) + 2048 * sum(sizes) + 40 * rows, what, cure)


def stable_step(method: str, sizes: Sizes, reg_weight: float) -> float:
    """Hidden units are bounded, so only the output layer can blow up, and its curvature has a bound."""
    if method == "adam":
        return ADAM_STEP * min(1, 64 / max(sizes[1:])) ** 0.5
    curvature = 2 * (1 + sizes[2] / 4 + THIRD * reg_weight)
    return (1.0 if method == "sgd" else 0.5) / curvature
