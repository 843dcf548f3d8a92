from concurrent.futures import CancelledError

import numpy as np
import pytest

from benchmarks.data import generated_matrix
from sgdlab import ClosedFormRegression, SGDLinearRegression
from sgdlab.linear.sweep import step_sweep


@pytest.mark.parametrize("method", ["sgd", "momentum"])
def test_growing_steps_go_from_slow_through_good_and_noisy_to_divergent(method):
    sweep = step_sweep(*generated_matrix(10_000, 10), method=method)
    assert sweep.rows == 2048
    assert np.array_equal(np.isnan(sweep.excess), sweep.verdicts == "divergent")
    order = ["slow", "good", "noisy", "divergent"]
    assert set(sweep.verdicts.ravel()) == set(order)
    for verdicts in sweep.verdicts.tolist():
        assert verdicts == sorted(verdicts, key=order.index)


def test_a_cell_is_a_real_run():
    X, y = generated_matrix(300, 4)
    sweep = step_sweep(X, y)
    assert sweep.batch_sizes[-1] == sweep.rows == 300
    run = SGDLinearRegression(sweep.step_sizes[3], sweep.epochs, sweep.batch_sizes[2]).fit(X, y)
    optimum = np.mean((ClosedFormRegression().fit(X, y).predict(X) - y) ** 2)
    assert sweep.excess[2, 3] == pytest.approx(run.history_.loss[-1] / optimum - 1)


def test_the_callback_can_cancel():
    with pytest.raises(CancelledError):
        step_sweep(*generated_matrix(300, 4), callback=lambda progress: progress.fraction > 0.2)
