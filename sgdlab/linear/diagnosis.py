"""Why a run of SGD ended where it did, and what to change, in an analyst's words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sgdlab.linear.landscape import Landscape
from sgdlab.linear.sgd import SELF_TUNING, SGDLinearRegression
from sgdlab.phrases import counted, number
from sgdlab.training.optimisers import MOMENTUM

# Relative excess losses.
EXACT = 1e-8
CLOSE = 1e-3
NARROW_VALLEY = 100
FEWEST_POINTS = 6
STANDARDISE = "Standardise the columns, so that one step size suits them all."

Verdict = Literal["exact", "close", "slow", "noisy", "diverged", "stopped"]


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    advice: str


def diagnose(estimator: SGDLinearRegression, landscape: Landscape) -> Diagnosis:
    """Judge a run, also one that diverged, against the landscape of the same table and settings."""
    if estimator.history_.outcome == "diverged":
        return Diagnosis("diverged", _on_divergence(estimator, landscape))
    excess = landscape.excess(estimator.track_[-1])[0]
    if excess <= EXACT:
        return Diagnosis("exact", "It reached the exact fit, so there is nothing to change.")
    if estimator.history_.outcome == "stopped":
        epochs = counted(len(estimator.history_), "full epoch")
        return Diagnosis("stopped", f"It was stopped after {epochs}. Let it run on to get closer.")
    noisy = is_hovering(estimator, landscape)
    if estimator.method_ == SELF_TUNING:
        advice = _on_self_tuning(estimator)
    else:
        advice = _on_noise(estimator, landscape) if noisy else _on_slowness(estimator, landscape)
    if excess <= CLOSE:
        return Diagnosis("close", f"It is close enough to the exact fit for most purposes. {advice}")
    return Diagnosis("noisy" if noisy else "slow", advice)


def is_hovering(estimator: SGDLinearRegression, landscape: Landscape) -> bool:
    """Whether the run ended up jumping around the optimum, as opposed to still being on its way there."""
    if estimator.method_ == SELF_TUNING:
        return False
    track = estimator.track_
    if len(track) >= FEWEST_POINTS:
        # The middle of scattered points is much nearer the optimum than they are; that of a march is not.
        late = track[len(track) // 2 :]
        middle, *last = landscape.excess(np.vstack([late.mean(axis=0), late[-3:]]))
        return bool(middle < np.mean(last) / 2 and last[0] < 100 * last[-1])
    if estimator.method_ == "adam" or estimator.average or estimator.schedule == "decay":
        return False
    # Too short a run to tell by its track, so compare it with the noise that theory expects.
    step = estimator.step_size_ / (1 - MOMENTUM if estimator.method_ == "momentum" else 1)
    expected = step * landscape.curvature.batch_noise(estimator.batch_size) / 2
    return bool(landscape.excess(track[-1])[0] < 3 * expected)


def _on_divergence(estimator: SGDLinearRegression, landscape: Landscape) -> str:
    method, batch_size, step = estimator.method_, estimator.batch_size, estimator.step_size_
    limit = landscape.step_limit(method, batch_size)
    last_batch = landscape.curvature.rows % batch_size
    if step > limit:
        cause = (
            f"The step size of {number(step, 2)} is above the stability limit of about {number(limit, 2)}, "
            "so the steps overshoot by more than they correct."
        )
    elif last_batch and step > landscape.step_limit(method, last_batch):
        cause = f"Each epoch ends on a batch of only {counted(last_batch, 'row')}, whose step overshoots."
    else:
        cause = "The step size suits ordinary batches, but one that holds an extreme row overshoots."
    safe = number(landscape.curvature.safe_step(method, batch_size), 2)
    cure = f"Use a step size of {safe} or less, or the automatic one."
    return f"{cause} {cure}" if estimator.standardize else f"{cause} {cure} {STANDARDISE}"


def _on_self_tuning(estimator: SGDLinearRegression) -> str:
    if estimator.epochs != "auto":
        return "It ran out of epochs. Leave their number automatic, and it stops at the exact fit."
    return (
        "Some columns are so nearly dependent that descent cannot tell them apart. "
        "Add a ridge penalty, drop one of them, or use the closed form."
    )


def _on_noise(estimator: SGDLinearRegression, landscape: Landscape) -> str:
    if estimator.batch_size >= landscape.curvature.rows:
        return "Each step overshoots, so the weights swing from side to side. Use a smaller step size."
    cures = ["use a smaller step size or larger batches"]
    if not estimator.average:
        cures.insert(0, "average the weights")
    if estimator.schedule != "decay":
        cures.insert(0, "let the step size decay")
    return (
        "Each batch pulls the weights its own way, so they jump around the exact fit instead of settling. "
        f"To calm them, {_either(cures)}."
    )


def _on_slowness(estimator: SGDLinearRegression, landscape: Landscape) -> str:
    sentences = ["It was still on its way when the epochs ran out."]
    cures = ["run more epochs"]
    safe = landscape.curvature.safe_step(estimator.method_, estimator.batch_size)
    if estimator.step_size_ < safe / 2:
        cures.insert(0, f"raise the step size to about {number(safe, 2)}")
    elif estimator.batch_size > 32 and landscape.curvature.rows < 10 * estimator.batch_size:
        cures.append("use smaller batches, which gives more steps in each epoch")
    if landscape.condition_number > NARROW_VALLEY:
        culprit = "Correlated columns" if estimator.standardize else "Columns in different units"
        sentences.append(
            f"{culprit} make the loss a narrow valley, {number(landscape.condition_number, 2)} times as "
            "curved across as along, and a step that is safe across it creeps along it."
        )
        if not estimator.standardize:
            sentences.append(STANDARDISE)
        cures.append("use the self-tuning solver")
    return " ".join([*sentences, f"To get further, {_either(cures)}."])


def _either(options: list[str]) -> str:
    return ", or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))
