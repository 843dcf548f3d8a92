"""The two compiled loops over rows: mini-batch descent, and prediction while training."""

import numpy as np

from sgdlab.network.kernels.backward import add_penalty, backpropagate, workspace
from sgdlab.network.kernels.forward import Sizes, forward, layers_of
from sgdlab.training.compiling import kernel
from sgdlab.training.optimisers import OptimiserState, update

BLOCK_ROWS = 256  # a larger batch is summed in blocks, which stay in the processor's cache


@kernel()
def descend(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    place: tuple[int, int, int],
    sizes: Sizes,
    vectors: tuple[np.ndarray, np.ndarray, np.ndarray],
    optimiser: tuple[np.ndarray, ...],
    step_sizes: np.ndarray,
    reg_weight: float,
) -> float:
    """Train on a stretch of an epoch, and return its summed squared error.

    `rows` are the inputs, the targets, and the order in which to take some of them. `place` is where
    the stretch starts, the epoch's length and the batch size; a stretch may end within a batch.
    `vectors` are the weights, the batch's gradient so far, and room for one block's. `optimiser` is an
    `OptimiserState` as a plain tuple, which Numba takes in far more quickly.
    """
    inputs, targets, order = rows
    start, epoch_rows, batch_size = place
    weights, gradient, addition = vectors
    layers, gradients, additions = (
        layers_of(weights, sizes),
        layers_of(gradient, sizes),
        layers_of(addition, sizes),
    )
    state = OptimiserState(optimiser[0], optimiser[1], optimiser[2])
    block = min(BLOCK_ROWS, batch_size, len(order))
    work = workspace(block, sizes, weights)
    block_inputs, block_targets = np.empty((block, sizes[0]), weights.dtype), np.empty(block, weights.dtype)

    squared_error, done = 0.0, 0
    while done < len(order):
        batch, within = divmod(start + done, batch_size)
        batch_rows = min(batch_size, epoch_rows - batch * batch_size)
        count = min(block, batch_rows - within, len(order) - done)
        _gather(inputs, order[done : done + count], block_inputs)
        for i in range(count):
            block_targets[i] = targets[order[done + i]]
        out = additions if within else gradients
        squared_error += backpropagate(layers, block_inputs[:count], block_targets, batch_rows, work, out)
        if within:
            for j in range(gradient.size):
                gradient[j] += addition[j]
        if within + count == batch_rows:
            if reg_weight:
                add_penalty(layers, reg_weight, gradients)
            update(weights, gradient, state, step_sizes[batch])
        done += count
    return squared_error


@kernel()
def outputs(weights: np.ndarray, sizes: Sizes, inputs: np.ndarray) -> np.ndarray:
    """The network's output for each row of scaled inputs."""
    layers = layers_of(weights, sizes)
    work = workspace(min(BLOCK_ROWS, len(inputs)), sizes, weights)
    out = np.empty((len(inputs), 1), weights.dtype)
    for start in range(0, len(inputs), BLOCK_ROWS):
        block = inputs[start : start + BLOCK_ROWS]
        forward(layers, block, work[0][: len(block)], work[1][: len(block)], out[start : start + BLOCK_ROWS])
    return out.reshape(len(inputs))


@kernel(_nrt=False)
def _gather(inputs: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(order)):
        row = np.uint64(order[i])  # unsigned, so that Numba does not check for a negative index
        for j in range(inputs.shape[1]):
            out[i, j] = inputs[row, j]
