"""Real runs over a grid of step and batch sizes, to show where training is slow, noisy or divergent."""

from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np

from sgdlab.errors import DivergenceError
from sgdlab.linear.closed_form import ClosedFormRegression
from sgdlab.linear.diagnosis import is_hovering
from sgdlab.linear.landscape import Landscape
from sgdlab.linear.sgd import SGDLinearRegression
from sgdlab.training.checks import check_choice, numeric_arrays
from sgdlab.training.history import Callback, Progress
from sgdlab.training.optimisers import METHODS

BATCH_SIZES = (2, 8, 32, 128, 512)
STEP_COUNT = 10
EPOCHS = 20
# Multiples of every batch size, so that a sample has no short last batch.
SAMPLE_ROWS = 2048
SAMPLE_ROWS_WHEN_WIDE = 512
WIDE = 100
# A good run ends within this share of the optimal loss. Where that is next to nothing, this share of the
# target's variance takes its place.
GOOD = 0.01


@dataclass(frozen=True)
class StepSweep:
    step_sizes: np.ndarray
    batch_sizes: np.ndarray
    excess: np.ndarray  # batch sizes × step sizes; NaN where the run diverged
    verdicts: np.ndarray  # "slow", "good", "noisy" or "divergent"
    epochs: int
    rows: int


def step_sweep(
    X: np.ndarray,
    y: np.ndarray,
    reg_weight: float = 0.0,
    *,
    method: str = "sgd",
    standardize: bool = True,
    callback: Callback | None = None,
) -> StepSweep:
    """Each run is judged against the exact fit of the same rows. Stopping raises `CancelledError`."""
    check_choice("method", method, METHODS)
    X, y = _sample(*numeric_arrays(X, y))
    exact = ClosedFormRegression(reg_weight, standardize=standardize).fit(X, y)
    landscape = Landscape(X, y, reg_weight, exact.coef_, exact.intercept_, standardize)
    batch_sizes = np.unique(np.minimum(BATCH_SIZES, len(X)))
    step_sizes = _steps_past(landscape.step_limit(method))
    good = GOOD * max(1, GOOD * y.var() / landscape.reference_loss)
    excess = np.full((len(batch_sizes), len(step_sizes)), np.nan)
    verdicts = np.full(excess.shape, "divergent")
    for done, (row, column) in enumerate(np.ndindex(excess.shape)):
        if callback is not None and callback(Progress(done / excess.size, "Trying step sizes")):
            raise CancelledError
        run = SGDLinearRegression(
            step_sizes[column], EPOCHS, batch_sizes[row], reg_weight, method=method, standardize=standardize
        )
        try:
            run.fit(X, y)
        except DivergenceError:
            continue
        excess[row, column] = landscape.excess(run.track_[-1])[0]
        if excess[row, column] <= good:
            verdicts[row, column] = "good"
        else:
            verdicts[row, column] = "noisy" if is_hovering(run, landscape) else "slow"
    return StepSweep(step_sizes, batch_sizes, excess, verdicts, EPOCHS, len(X))


def _sample(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = SAMPLE_ROWS if X.shape[1] <= WIDE else SAMPLE_ROWS_WHEN_WIDE
    if len(X) <= rows:
        return X, y
    chosen = np.random.default_rng(0).choice(len(X), rows, replace=False)
    return X[chosen], y[chosen]


def _steps_past(limit: float) -> np.ndarray:
    """Round numbers (…, 0.1, 0.3, 1, …) that end with the first one clearly above `limit`."""
    last = int(np.ceil(2 * np.log10(1.3 * limit)))
    halves = range(last - STEP_COUNT + 1, last + 1)
    return np.array([float(f"{3 if half % 2 else 1}e{half // 2}") for half in halves])
