import gc
import tracemalloc

import numpy as np
import pytest

import sgdlab


@pytest.mark.parametrize(
    "fit",
    [
        sgdlab.SigmoidNetwork(epochs=3).fit,
        sgdlab.SigmoidNetwork(200, 100, epochs=3, batch_size=256, reg_weight=0).fit,
        sgdlab.SGDLinearRegression().fit,
        sgdlab.SGDLinearRegression(method="adam", epochs=3).fit,
        sgdlab.ClosedFormRegression().fit,
        sgdlab.regularization_path,
        lambda X, y: sgdlab.regularization_path(X, y, 1.0),
    ],
)
def test_repeated_fits_leave_no_arrays_behind(fit):
    """A kernel that counts no references leaks any array that a counting one returns to it."""
    rng = np.random.default_rng(0)

    def held_after_a_fit():
        fit(rng.random((1000, 5)), rng.random(1000))
        gc.collect()
        arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
        return len(tracemalloc.take_snapshot().filter_traces([arrays]).traces)

    fit(rng.random((1000, 5)), rng.random(1000))  # compiles, which tracing would slow
    tracemalloc.start()
    try:
        assert held_after_a_fit() == held_after_a_fit()
    finally:
        tracemalloc.stop()
