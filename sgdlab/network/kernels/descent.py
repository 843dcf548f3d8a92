"""The compiled loops over rows: mini-batch descent, and prediction while training."""

from functools import partial
from operator import call

import numpy as np

from sgdlab.network.kernels.backward import add_penalty, backpropagate, workspace
from sgdlab.network.kernels.forward import Layers, Sizes, forward, layers_of
from sgdlab.network.kernels.handover import CLOSED, collect, next_job, offer
from sgdlab.training.compiling import kernel
from sgdlab.training.optimisers import OptimiserState, update
from sgdlab.training.threads import map_in_threads

BLOCK_ROWS = 256  # a larger batch is summed in blocks, which stay in the processor's cache
# From these sizes on, half a block is worth handing to a second core.
HALVED_WEIGHTS, HALVED_ROWS = 16_000, 128
PATIENCE = 3  # turns of spinning per weight, which take a few times as long as half a block

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def descend(
    rows: Rows,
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
    weights = vectors[0]
    halved = weights.size >= HALVED_WEIGHTS and place[2] >= HALVED_ROWS
    # The second half's gradient, its squared error, and the board on which it is offered.
    half = np.empty(weights.size * halved, weights.dtype), np.zeros(1), np.zeros(4, np.int64)
    lead = partial(_descend, rows, place, sizes, vectors, half, optimiser, step_sizes, reg_weight)
    if not halved:
        return lead()
    roles = [lead, partial(_help, rows, sizes, weights, half)]
    return map_in_threads(call, roles, len(rows[2]) * weights.size)[0]


@kernel()
def _descend(
    rows: Rows,
    place: tuple[int, int, int],
    sizes: Sizes,
    vectors: tuple[np.ndarray, np.ndarray, np.ndarray],
    half: tuple[np.ndarray, np.ndarray, np.ndarray],
    optimiser: tuple[np.ndarray, ...],
    step_sizes: np.ndarray,
    reg_weight: float,
) -> float:
    """Blocks are halved alike whether or not a helper comes, so the result does not depend on it."""
    start, epoch_rows, batch_size = place
    weights, gradient, addition = vectors
    half_gradient, half_error, board = half
    layers, gradients = layers_of(weights, sizes), layers_of(gradient, sizes)
    additions = layers_of(addition, sizes)
    state = OptimiserState(optimiser[0], optimiser[1], optimiser[2])
    length = len(rows[2])
    block = min(BLOCK_ROWS, batch_size, length)
    work = workspace(block, sizes, weights)

    squared_error, done = 0.0, 0
    while done < length:
        batch, within = divmod(start + done, batch_size)
        batch_rows = min(batch_size, epoch_rows - batch * batch_size)
        count = min(block, batch_rows - within, length - done)
        handed = count // 2 if half_gradient.size else 0
        first, second = (done, count - handed, batch_rows), (done + count - handed, handed, batch_rows)
        if handed:
            offer(board, second)
        squared_error += _block_gradient(rows, first, layers, work, additions if within else gradients)
        if within:
            _add(addition, gradient)
        if handed and collect(board, PATIENCE * weights.size):
            squared_error += half_error[0]
            _add(half_gradient, gradient)
        elif handed:
            squared_error += _block_gradient(rows, second, layers, work, additions)
            _add(addition, gradient)
        if within + count == batch_rows:
            if reg_weight:
                add_penalty(layers, reg_weight, gradients)
            update(weights, gradient, state, step_sizes[batch])
        done += count
    board[0] = CLOSED
    return squared_error


@kernel()
def _help(
    rows: Rows, sizes: Sizes, weights: np.ndarray, half: tuple[np.ndarray, np.ndarray, np.ndarray]
) -> float:
    gradient, error, board = half
    layers, gradients = layers_of(weights, sizes), layers_of(gradient, sizes)
    work = workspace(BLOCK_ROWS // 2, sizes, weights)
    while next_job(board, PATIENCE * weights.size):
        error[0] = _block_gradient(rows, (board[1], board[2], board[3]), layers, work, gradients)
    return 0.0


@kernel(_nrt=False)
def _block_gradient(
    rows: Rows, block: tuple[int, int, int], layers: Layers, work: tuple, out: Layers
) -> float:
    """`block` is its start in the order, its length, and that of its batch. Returns the summed squared error."""
    (inputs, targets, order), (start, count, batch_rows) = rows, block
    block_inputs, block_targets = work[7][:count], work[8]
    for i in range(count):
        row = np.uint64(order[start + i])  # unsigned, so that Numba does not check for a negative index
        block_targets[i] = targets[row]
        for j in range(inputs.shape[1]):
            block_inputs[i, j] = inputs[row, j]
    return backpropagate(layers, block_inputs, block_targets, batch_rows, work, out)


@kernel(_nrt=False)
def _add(addition: np.ndarray, total: np.ndarray) -> None:
    for j in range(total.size):
        total[j] += addition[j]


@kernel()
def outputs(weights: np.ndarray, sizes: Sizes, inputs: np.ndarray) -> np.ndarray:
    """The network's output for each row of scaled inputs."""
    layers = layers_of(weights, sizes)
    rows = min(BLOCK_ROWS, len(inputs))
    first, second = np.empty((rows, sizes[1]), weights.dtype), np.empty((rows, sizes[2]), weights.dtype)
    out = np.empty((len(inputs), 1), weights.dtype)
    for start in range(0, len(inputs), BLOCK_ROWS):
        block = inputs[start : start + BLOCK_ROWS]
        forward(layers, block, first[: len(block)], second[: len(block)], out[start : start + BLOCK_ROWS])
    return out.reshape(len(inputs))
