"""The forward pass, shared by training (in float32) and prediction (in float64).

Hidden units hold σ − ½ rather than σ. That is the same network with other intercepts, but inputs
centred on zero spare gradient descent the long plateau on which sigmoid networks stall.
"""

import numpy as np

from sgdlab.network.kernels.products import multiply
from sgdlab.training.compiling import kernel

Sizes = tuple[int, int, int]  # p, m and k
Layers = tuple[np.ndarray, ...]

# Standardised inputs bend smoothly toward ±CLIP, so that no outlier saturates every unit.
CLIP = 3.0
# Sums are never reordered here, so that a value does not depend on its place in the block.
EXACT_ORDER = {"contract"}


@kernel(fastmath=EXACT_ORDER)
def scale_inputs(X: np.ndarray, mean: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """Several rows at a time, as one run: a single row is too short to vectorise well."""
    run = np.empty((2, max(1, min(len(X), 512 // mean.size)), mean.size))
    for i in range(run.shape[1]):
        for j in range(mean.size):
            run[0, i, j], run[1, i, j] = mean[j], scale[j]
    means, scales = run[0].reshape(-1), run[1].reshape(-1)
    for start in range(0, X.size, means.size):
        values, scaled = X.reshape(-1)[start : start + means.size], out.reshape(-1)[start:]
        for j in range(values.size):
            u = min(max((values[j] - means[j]) / scales[j], -1e100), 1e100)  # u² must not overflow
            scaled[j] = u / np.sqrt(1 + u * u * (1 / CLIP**2))


@kernel(_nrt=False, fastmath=EXACT_ORDER)
def activate(units: np.ndarray) -> None:
    """z ← σ(z) − ½, to the array's precision, by arithmetic that vectorises where exp() would not.

    With e^z ≈ (up/down)^N from the [4/4] Padé approximant of e^(z/N), σ(z) = up^N / (up^N + down^N).
    """
    real = units.dtype.type
    single = np.finfo(real).bits == 32
    limit, shrink = (real(16), real(1 / 4)) if single else (real(36), real(1 / 32))
    flat = units.reshape(units.size)
    for i in range(flat.size):
        x = min(max(flat[i], -limit), limit) * shrink
        square = x * x
        even = real(1) + square * (real(3 / 28) + square * real(1 / 1680))
        odd = x * (real(1 / 2) + square * real(1 / 84))
        up, down = even + odd, even - odd
        for _ in range(2 if single else 5):
            up, down = up * up, down * down
        flat[i] = up / (up + down) - real(0.5)


@kernel()
def layers_of(flat: np.ndarray, sizes: Sizes) -> Layers:
    """Views of a flat vector of weights or gradients: each W with its b as one more row."""
    p, m, k = sizes
    second, third = (p + 1) * m, (p + 1) * m + (m + 1) * k
    return (
        flat[:second].reshape(p + 1, m),
        flat[second:third].reshape(m + 1, k),
        flat[third:].reshape(k + 1, 1),
    )


@kernel(_nrt=False)
def forward(
    layers: Layers, inputs: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    """Fill both hidden layers and the output."""
    multiply(inputs, layers[0][:-1], layers[0][-1:], first)
    activate(first)
    multiply(first, layers[1][:-1], layers[1][-1:], second)
    activate(second)
    multiply(second, layers[2][:-1], layers[2][-1:], out)


def weight_count(sizes: Sizes) -> int:
    p, m, k = sizes
    return (p + 1) * m + (m + 1) * k + k + 1
