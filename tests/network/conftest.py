import numpy as np
import pytest


@pytest.fixture(scope="session")
def surface():
    """Makes X and y from a smooth function of three columns in mixed units."""

    def make(rows, noise=0.3, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-2, 2, (rows, 3))
        y = np.sin(2 * X[:, 0]) + X[:, 0] * X[:, 1] + noise * rng.standard_normal(rows)
        return X * [1, 1000, 0.001] + [0, 5000, 7], 50 + 10 * y

    return make
