import statistics

import numpy as np
import pytest

from sgdlab import InputError
from sgdlab.training.scaling import column_scaling


def test_is_accurate_when_the_mean_dwarfs_the_spread():
    X = np.random.default_rng(0).normal(size=(500, 3)) * [1, 17, 1e-10] + [0, 1.7e9, 1]
    mean, spread = column_scaling(X)
    np.testing.assert_allclose(mean, [statistics.mean(column) for column in X.T.tolist()], rtol=1e-14)
    np.testing.assert_allclose(spread, [statistics.pstdev(column) for column in X.T.tolist()], rtol=1e-13)


def test_rounding_alone_is_no_spread():
    assert not column_scaling(np.array([[0.1 + 0.2, 0], [0.3, 0], [0.3, 0]])).spread.any()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_refuses_values_it_cannot_square(value):
    with pytest.raises(InputError, match="NaN, infinity"):
        column_scaling(np.array([[1.0], [value], [2.0]]))
