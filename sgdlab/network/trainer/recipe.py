"""What "auto" means: every setting that the user leaves open, decided from the table's shape alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sgdlab.errors import InputError
from sgdlab.limits import MAX_NETWORK_WEIGHTS, require_memory
from sgdlab.network.kernels.backward import THIRD
from sgdlab.network.kernels.forward import Sizes, weight_count


class Prior(NamedTuple):
    """A guess at the kind of function to be learnt."""

    strength: float  # of the penalty, when it follows the noise: λ = strength × loss / rows
    sharpness: float  # the first weight of a unit that starts as a step in one column
    step_share: float  # how many of the first layer's units start so


# From smooth to sharp. Where only one is affordable it is the first.
PRIORS = (Prior(7, 4, 0.5), Prior(2.5, 25, 0.9), Prior(0.6, 12, 0.75))
ADAM_STEP = 0.025
STEPS = 4500  # for up to 1,000 rows
MERGING_STEPS = 3  # times a member's steps
# Work is `row_work` × rows trained; a core does about 10¹⁰ a second.
COMMITTEE_WORK = 3e10
NETWORK_WORK = 1e11
COMMITTEE_WEIGHTS = 4_000_000
# A ridge fit cannot be interrupted, so it must be small.
RIDGE_VALUES = 1_000_000
RIDGE_RANK = 500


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
    settings = _settings(rows, sizes, given)
    searching = settings.reg_weight is None
    work = row_work(sizes) * rows * settings.epochs
    members = min(COMMITTEE_WORK / work, COMMITTEE_WEIGHTS / weight_count(sizes)) if searching else 1
    priors, columns = PRIORS[: max(1, int(members))], sizes[0]
    # Ridge trains on a sample, which must have a few rows per column unless it is the whole table.
    ridge_is_quick = min(rows, columns) <= RIDGE_RANK and min(rows, 4 * columns) * columns <= RIDGE_VALUES
    return Plan(
        settings,
        priors,
        folds=int(np.clip(members / len(priors), 1, 5)),
        fold_share=0.2 if rows < 5000 else 0.1,
        with_ridge=ridge_is_quick and not given,
        refit=searching,
    )


def _settings(rows: int, sizes: Sizes, given: dict[str, Any]) -> Settings:
    method = given.get("method", "adam")
    batch_size = given.get("batch_size", int(np.clip(8 * round(1.25 * rows**0.5 / 8), 16, 256)))
    steps = STEPS * max(rows / 1000, 1) ** 0.2
    wanted = max(steps * min(batch_size / rows, 1), 10)
    automatic = Settings(
        method=method,
        schedule="constant" if "step_size" in given else "decay",
        step_size=stable_step(method, sizes, given.get("reg_weight", 0)),
        epochs=int(np.clip(min(wanted, NETWORK_WORK / row_work(sizes) / rows), 3, 500)),
        batch_size=batch_size,
        reg_weight=None,
    )
    return replace(automatic, **given)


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
