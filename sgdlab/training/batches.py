"""The random order in which an epoch visits the rows."""

import numpy as np

from sgdlab.training.compiling import kernel


def shuffle(order: np.ndarray, rng: np.random.Generator) -> None:
    """Permute `order` in place, several times faster than `rng.shuffle`."""
    _fisher_yates(order, np.uint64(rng.bit_generator.random_raw()))


@kernel(forceinline=True)
def next_random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """SplitMix64: the next state and 64 random bits, for kernels that need many cheap draws."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@kernel()
def _fisher_yates(order: np.ndarray, state: np.uint64) -> None:
    """Scaling 32 random bits to a position is uneven by at most rows/2³²."""
    for last in range(order.size - 1, 0, -1):
        state, bits = next_random(state)
        other = ((bits >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]
