from threading import Event

import pytest

from sgdlab import DivergenceError
from sgdlab.training.history import History
from sgdlab.training.loop import in_background, train


class Scripted:
    """A learner that reports the given losses, and has converged at a loss of zero."""

    def __init__(self, *losses):
        self.remaining = iter(losses)

    def run_epoch(self):
        yield 0.5
        self.loss = next(self.remaining)

    def losses(self):
        return self.loss, 2 * self.loss

    def converged(self):
        return self.loss == 0

    def stable_step(self):
        return 0.25


def test_epochs_are_recorded_and_a_second_call_adds_to_them():
    history, learner, fractions = History(9.0), Scripted(3, 2, 1), []
    train(learner, history, 2, lambda progress: fractions.append(progress.fraction))
    train(learner, history, 1)
    assert (history.loss, history.validation_loss, history.outcome) == ([3, 2, 1], [6, 4, 2], "finished")
    assert history.seconds == sorted(history.seconds)
    assert fractions == [0.25, 0.5, 0.75, 1]


def test_convergence_ends_the_run():
    history = History(9.0)
    train(Scripted(3, 0, 1), history, 3)
    assert (history.loss, history.outcome) == ([3, 0], "converged")


def test_a_stop_within_an_epoch_records_only_whole_ones():
    history = History(9.0)
    train(Scripted(3, 2), history, 2, lambda progress: progress.fraction > 0.5)
    assert (history.loss, history.outcome) == ([3], "stopped")


@pytest.mark.parametrize("loss", [1e5, float("inf"), float("nan")])
def test_divergence_names_the_epoch_and_stays_out_of_the_history(loss):
    history = History(9.0)
    with pytest.raises(DivergenceError, match=r"epoch 2.*0\.25"):
        train(Scripted(3, loss), history, 5)
    assert (history.loss, history.outcome) == ([3], "diverged")


def test_a_long_job_yields_until_it_is_done_and_passes_on_its_error():
    released = Event()

    def job():
        released.wait(10)
        raise KeyError

    turns = in_background(job, work=1e12)
    assert next(turns) == 0
    released.set()
    with pytest.raises(KeyError):
        list(turns)
