import numpy as np
import pytest
from scipy.special import expit

from sgdlab.network.kernels.forward import activate


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 3e-7), (np.float64, 4e-15)])
def test_the_sigmoid_is_accurate_everywhere(dtype, tolerance):
    sums = np.array([[*np.linspace(-50, 50, 20_001), -1e30, 1e30, -np.inf, np.inf]], dtype)
    units = sums.copy()
    activate(units)
    np.testing.assert_allclose(units, expit(sums.astype(np.float64)) - 0.5, rtol=0, atol=tolerance)
