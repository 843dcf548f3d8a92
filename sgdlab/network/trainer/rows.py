"""The training rows as the kernels see them: scaled, softly clipped and in float32."""

from dataclasses import dataclass

import numpy as np

from sgdlab.errors import InputError
from sgdlab.network.kernels.forward import Sizes, layers_of, scale_inputs
from sgdlab.network.weights import NetworkWeights
from sgdlab.training.checks import read_only
from sgdlab.training.compiling import kernel
from sgdlab.training.scaling import column_scaling

SAMPLE_VALUES = 40_000  # enough to place the quantiles
COPY_VALUES = 4_000_000  # a larger table is scaled a stretch at a time instead of being copied
FEWEST_ROWS = 5


def check_rows(count: int) -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"A network needs at least {FEWEST_ROWS} rows, but X has {count} sample(s). Add rows."
        )


@dataclass(frozen=True)
class Units:
    """How the user's columns and target map to the network's."""

    input_mean: np.ndarray
    input_scale: np.ndarray
    varying: np.ndarray
    graded: np.ndarray  # the columns with more than two values
    target_mean: float
    target_scale: float

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> "Units":
        mean, spread = column_scaling(X)
        target = column_scaling(y[:, None])
        if not target.spread[0]:
            raise InputError("The target is constant, so there is nothing to learn. Choose another.")
        if not spread.any():
            raise InputError(
                "Every feature is constant, so there is nothing to learn from. Add one that varies."
            )
        low, high = X[0].copy(), X[0].copy()
        _widen_to_range(read_only(X), low, high)
        count = min(len(X), max(200, SAMPLE_VALUES // X.shape[1]))
        sample = np.sort(X[np.random.default_rng(0).choice(len(X), count, replace=False)], axis=0)
        graded = ((low < sample) & (sample < high)).any(axis=0) & (spread > 0)

        # Halfway between the spread of the middle rows and that of nearly all, a long tail squashes
        # neither the middle nor itself. Dummies step by 2: standardised, a rare one would be an outlier.
        below, median, above = sample[[int(share * count) for share in (0.16, 0.5, 0.84)]]
        ends = 1 + count // 200
        tamed = np.clip(sample, sample[ends], sample[-1 - ends]).std(axis=0)
        middle = np.maximum((above - below) / 2, tamed / 20)
        robust = graded & (above > below) & (tamed > 0)
        scale = np.select([robust, graded], [np.sqrt(tamed) * np.sqrt(middle), spread], (high - low) / 2)
        scale = np.where(spread > 0, scale, np.maximum(np.abs(mean), 1))
        centre = np.where(robust, median, mean)
        return cls(centre, scale, spread > 0, graded, float(target.mean[0]), float(target.spread[0]))

    def inputs(self, X: np.ndarray) -> np.ndarray:
        out = np.empty(X.shape, np.float32)
        scale_inputs(read_only(X), self.input_mean, self.input_scale, out)
        return out

    def targets(self, y: np.ndarray) -> np.ndarray:
        return ((y - self.target_mean) / self.target_scale).astype(np.float32)

    def export(self, weights: np.ndarray, sizes: Sizes) -> NetworkWeights:
        layers = [layer.astype(np.float64) for layer in layers_of(weights, sizes)]
        for layer in layers[1:]:
            layer[-1] -= layer[:-1].sum(axis=0) / 2  # the kernels' units hold σ − ½
        coefs, intercepts = tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers)
        mean, scale = self.input_mean.copy(), self.input_scale.copy()
        return NetworkWeights(mean, scale, coefs, intercepts, self.target_mean, self.target_scale)


@dataclass(frozen=True)
class Rows:
    """Inputs and scaled targets. The inputs are scaled already unless `units` says how to do it."""

    inputs: np.ndarray
    targets: np.ndarray
    units: Units | None = None

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, units: Units) -> "Rows":
        if X.size > COPY_VALUES:
            return cls(X, units.targets(y), units)
        return cls(units.inputs(X), units.targets(y))

    def __len__(self) -> int:
        return len(self.targets)

    def inputs_at(self, order: np.ndarray) -> np.ndarray:
        chosen = self.inputs.take(order, axis=0)
        return self.units.inputs(chosen) if self.units else chosen

    def stretch(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scaled inputs and targets, and where in them to find the rows of `order`."""
        if self.units:
            return self.inputs_at(order), self.targets[order], np.arange(len(order), dtype=order.dtype)
        return self.inputs, self.targets, order


@kernel()
def _widen_to_range(X: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            low[j], high[j] = min(low[j], X[i, j]), max(high[j], X[i, j])
