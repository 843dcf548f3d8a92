from itertools import product

import numpy as np
import pytest

from sgdlab.network.kernels.products import multiply


@pytest.mark.parametrize(("dtype", "order"), [(np.float32, "C"), (np.float32, "F"), (np.float64, "C")])
def test_every_edge_is_exact_and_nothing_is_written_outside(dtype, order):
    rng = np.random.default_rng(0)
    for rows, depth, columns in product(
        (1, 5, 6, 7, 8, 17), (1, 9), (1, 3, 4, 7, 8, 9, 15, 16, 17, 33, 64, 65)
    ):
        # Small whole numbers leave no rounding to allow for.
        A = np.array(rng.integers(-9, 9, (rows, depth)), dtype, order=order)
        B, bias = (rng.integers(-9, 9, (height, columns)).astype(dtype) for height in (depth, 1))
        for added in (bias, bias[:0]):
            fenced = np.full((rows + 2, columns), np.nan, dtype)
            multiply(A, B, added, fenced[1:-1])
            np.testing.assert_array_equal(fenced[1:-1], A @ B + added.sum(axis=0))
            assert np.isnan(fenced[[0, -1]]).all()
