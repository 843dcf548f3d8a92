"""What went wrong in a fit, if anything, and what to change."""

from typing import Literal, NamedTuple

import numpy as np

from sgdlab.network.estimator import SigmoidNetwork
from sgdlab.network.kernels.forward import weight_count

SAMPLE_ROWS = 2000
SAMPLE_WORK = 1e9  # weights × rows


class Finding(NamedTuple):
    kind: Literal["overfitting", "underfitting", "saturation"]
    advice: str


def diagnose(estimator: SigmoidNetwork, X: np.ndarray, y: np.ndarray, linear_loss: float) -> list[Finding]:
    """`linear_loss` is the linear model's mean squared error on the network's validation rows."""
    weights = weight_count((X.shape[1], estimator.m, estimator.k))
    count = int(min(len(X), SAMPLE_ROWS, SAMPLE_WORK / weights))
    sample = np.random.default_rng(0).choice(len(X), count, replace=False)
    findings = [_misfit(estimator, X[sample], y[sample], y, linear_loss), _saturation(estimator, X[sample])]
    return [finding for finding in findings if finding]


def _misfit(
    estimator: SigmoidNetwork, inputs: np.ndarray, targets: np.ndarray, y: np.ndarray, linear_loss: float
) -> Finding | None:
    history = estimator.history_
    predictions = estimator.weights_.predict(inputs)
    training_loss = float(np.mean((predictions - targets) ** 2))
    errors = (estimator.held_out_predictions_ - y) ** 2
    errors = errors[~np.isnan(errors)]
    loss = errors.mean() if len(errors) else training_loss
    # A shortfall counts when it is beyond chance, and visible beside the target's own spread.
    chance = errors.std() / len(errors) ** 0.5 if len(errors) else 0
    trails_linear = loss > 1.15 * linear_loss + chance + 0.002 * history.initial_loss

    if curve := history.validation_loss:
        best, late = int(np.argmin(curve)), max(1, len(curve) // 10)
        rose = np.median(curve[-late:]) > 1.25 * curve[best] + chance
        if rose and np.median(history.loss[-late:]) < 0.7 * min(history.loss[best], curve[best]):
            return Finding(
                "overfitting",
                f"The network overfits: after epoch {best + 1:,} its training error kept falling while its "
                f"validation error rose. The weights of that epoch were kept. {_more_penalty(estimator)}",
            )
    if trails_linear and training_loss < 0.7 * linear_loss:
        return Finding(
            "overfitting",
            "The network overfits: it beats the linear model on the rows it trained on, but loses on the "
            f"others. {_more_penalty(estimator)}",
        )
    if trails_linear:
        symptom = "it does worse than the linear model"
    elif estimator.reg_weight != "auto" and predictions.std() < 0.1 * history.initial_loss**0.5:
        symptom = "it predicts nearly the same value for every row"
    elif _cut_short(estimator):
        symptom = "its validation error was still falling fast at the end"
    else:
        return None
    return Finding("underfitting", f"The network underfits: {symptom}. {_more_capacity(estimator)}")


def _cut_short(estimator: SigmoidNetwork) -> bool:
    """A decaying step always ends on a fall, so only a run at full step is judged."""
    history = estimator.history_
    curve, half = history.validation_loss, len(history) // 2
    at_full_step = history.outcome == "stopped" or estimator.settings_["schedule"] == "constant"
    if not (at_full_step and curve and half):
        return False
    return min(curve[:half]) - min(curve[half:]) > 0.3 * min(curve[:half]) + 0.01 * history.initial_loss


def _more_penalty(estimator: SigmoidNetwork) -> str:
    if estimator.reg_weight == "auto":
        return "Use fewer units or fewer columns, or prefer the linear model."
    return "Raise the penalty or leave it on auto, or use fewer units."


def _more_capacity(estimator: SigmoidNetwork) -> str:
    if estimator.history_.outcome == "stopped":
        return "It was stopped early, so let it continue."
    cures = {
        "train for more epochs": estimator.epochs != "auto",
        "leave the step size on auto": estimator.step_size != "auto",
        "lower the penalty": estimator.reg_weight not in ("auto", 0),
        "train with Adam": estimator.settings_["method"] != "adam",
        "use more units": min(estimator.m, estimator.k) < 8,
    }
    advice = ", or ".join(cure for cure, applies in cures.items() if applies)
    return f"{advice[0].upper()}{advice[1:]}." if advice else "Continue training, or prefer the linear model."


def _saturation(estimator: SigmoidNetwork, inputs: np.ndarray) -> Finding | None:
    for name, units in zip(("first", "second"), estimator.weights_.activations(inputs), strict=True):
        stuck = int(np.sum(np.mean(np.abs(units - 0.5) > 0.49, axis=0) > 0.95))
        if stuck > 0.6 * units.shape[1]:
            return Finding(
                "saturation",
                f"{stuck:,} of the {units.shape[1]:,} units in the {name} layer sit at 0 or 1 for nearly every "
                "row, where a sigmoid is flat and stops learning. Lower the step size or raise the penalty.",
            )
    return None
