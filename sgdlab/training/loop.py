"""The epoch loop, with its stopping and divergence logic, for every model."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from time import perf_counter
from typing import Protocol

from sgdlab.errors import DivergenceError
from sgdlab.training.history import Callback, History, Progress

# A loss this many times the untrained model's is not coming back.
DIVERGENCE_FACTOR = 1e3
# Reading this many numbers takes some hundredths of a second, after which the callback is due a turn.
WORK_PER_CALL = 10_000_000


class Learner(Protocol):
    """Weights, optimiser state and a gradient: all that differs between models."""

    def run_epoch(self) -> Iterator[float]:
        """Pass over the rows once, yielding the share done between kernel calls that would take long."""

    def losses(self) -> tuple[float, float | None]:
        """The training and validation loss after the epoch."""

    def converged(self) -> bool: ...

    def stable_step(self) -> float:
        """A step size to suggest after divergence."""


def train(learner: Learner, history: History, epochs: int, callback: Callback | None = None) -> None:
    """Run up to `epochs` more epochs, adding them to `history`."""
    started = perf_counter() - (history.seconds[-1] if history.seconds else 0.0)
    history.outcome = "running"

    def told_to_stop(epochs_done: float) -> bool:
        if callback is not None and callback(Progress(epochs_done / epochs, history=history)):
            history.outcome = "stopped"
        return history.outcome == "stopped"

    for epoch in range(epochs):
        if any(told_to_stop(epoch + share) for share in learner.run_epoch()):
            return
        loss, validation_loss = learner.losses()
        check_divergence(learner, history, loss)
        history.loss.append(loss)
        if validation_loss is not None:
            history.validation_loss.append(validation_loss)
        history.seconds.append(perf_counter() - started)
        if told_to_stop(epoch + 1):
            return
        if learner.converged():
            history.outcome = "converged"
            return
    history.outcome = "finished"


def check_divergence(learner: Learner, history: History, loss: float) -> None:
    if not loss <= DIVERGENCE_FACTOR * history.initial_loss:  # true of NaN too
        history.outcome = "diverged"
        raise DivergenceError(len(history) + 1, learner.stable_step())


def in_background(job: Callable[[], None], work: float) -> Iterator[float]:
    """For `run_epoch`: do a job that cannot be split, yielding meanwhile if its `work` is long.

    If training is stopped, the job runs to its end unawaited.
    """
    if work < 5 * WORK_PER_CALL:
        job()
        return
    pool = ThreadPoolExecutor(1)
    running = pool.submit(job)
    pool.shutdown(wait=False)
    while wait([running], timeout=0.05).not_done:
        yield 0.0
    running.result()
