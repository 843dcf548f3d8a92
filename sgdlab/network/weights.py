"""A trained network as plain arrays: all that predicting, drawing and saving need."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sgdlab.errors import InputError
from sgdlab.network.kernels.forward import Layers, forward, scale_inputs
from sgdlab.training.threads import map_row_blocks

BLOCK_VALUES = 2**15  # a block's inputs and hidden units stay in the processor's cache


@dataclass(frozen=True, eq=False)
class NetworkWeights:
    """The prediction for a row x is, in float64 and with σ(t) = 1 / (1 + exp(−t)):

    u  = (x − input_mean) / input_scale
    z  = u / √(1 + (u/3)²)
    h1 = σ(z·W1 + b1)
    h2 = σ(h1·W2 + b2)
    y  = target_mean + target_scale · (h2·W3 + b3)
    """

    input_mean: np.ndarray  # (p,)
    input_scale: np.ndarray  # (p,), above 0
    coefs: tuple[np.ndarray, ...]  # W1 (p, m), W2 (m, k), W3 (k, 1)
    intercepts: tuple[np.ndarray, ...]  # b1 (m,), b2 (k,), b3 (1,)
    target_mean: float
    target_scale: float

    def __post_init__(self) -> None:
        # Kernels do not check bounds, and these arrays may have come from a file.
        sizes = [np.size(self.input_mean), *map(np.size, self.intercepts)]
        shapes = [
            np.shape(part) for part in (self.input_mean, self.input_scale, *self.intercepts, *self.coefs)
        ]
        wanted = [(size,) for size in (sizes[0], *sizes)] + list(pairwise(sizes))
        if len(sizes) != 4 or sizes[-1] != 1 or 0 in sizes or shapes != wanted:
            raise InputError("The network's arrays do not have the shapes of one p×m×k×1 network.")

    def predict(self, X: np.ndarray) -> np.ndarray:
        """One value per row, which depends on that row alone, bit for bit."""
        X = self._checked(X)
        predictions, layers = np.empty(len(X)), self._layers()

        def fill(part: slice) -> None:
            for rows, _, _, output in self._blocks(X[part], layers):
                predictions[part][rows] = self.target_mean + self.target_scale * output[:, 0]

        map_row_blocks(fill, len(X), sum(W.size for W in self.coefs) / 32)
        return predictions

    def activations(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """h1 and h2 for every row, so pass a sample of a large table."""
        h1, h2 = (np.empty((len(X), len(b))) for b in self.intercepts[:2])
        for rows, first, second, _ in self._blocks(self._checked(X), self._layers()):
            h1[rows], h2[rows] = first + 0.5, second + 0.5
        return h1, h2

    def _checked(self, X: np.ndarray) -> np.ndarray:
        X, features = np.asarray(X), len(self.input_mean)
        if X.ndim != 2 or X.shape[1] != features:
            raise InputError(f"The network takes rows of {features} features, but X has shape {X.shape}.")
        return X

    def _layers(self) -> Layers:
        pairs = zip(self.coefs, self.intercepts, strict=True)
        layers = tuple(np.ascontiguousarray(np.vstack(pair), np.float64) for pair in pairs)
        for layer in layers[1:]:
            layer[-1] += layer[:-1].sum(axis=0) / 2  # the kernels' units hold σ − ½
        return layers

    def _blocks(
        self, X: np.ndarray, layers: Layers
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        sizes = [len(self.input_mean), *map(len, self.intercepts)]
        mean, scale = np.array([self.input_mean, self.input_scale], np.float64)
        block = max(24, BLOCK_VALUES // sum(sizes))
        buffers = [np.empty((min(block, len(X)), size)) for size in sizes]
        for start in range(0, len(X), block):
            rows = slice(start, start + block)
            inputs, first, second, output = (buffer[: len(X) - start] for buffer in buffers)
            scale_inputs(np.array(X[rows], np.float64, order="C"), mean, scale, inputs)
            forward(layers, inputs, first, second, output)
            yield rows, first, second, output
