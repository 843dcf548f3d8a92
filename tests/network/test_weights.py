import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from sgdlab.errors import InputError
from sgdlab.network.weights import NetworkWeights


def random_network(p, m, k):
    normal = np.random.default_rng(0).standard_normal
    coefs = tuple(normal(shape) for shape in pairwise((p, m, k, 1)))
    return NetworkWeights(normal(p), np.exp(normal(p)), coefs, (normal(m), normal(k), normal(1)), 40.0, 3.0)


@pytest.mark.parametrize("sizes", [(1, 1, 1), (5, 7, 3), (20, 64, 32)])
def test_predictions_follow_the_documented_formula(sizes):
    network, X = random_network(*sizes), 5 * np.random.default_rng(1).standard_normal((1000, sizes[0]))
    (W1, W2, W3), (b1, b2, b3) = network.coefs, network.intercepts
    u = (X - network.input_mean) / network.input_scale
    h1 = expit(u / np.sqrt(1 + (u / 3) ** 2) @ W1 + b1)
    h2 = expit(h1 @ W2 + b2)
    np.testing.assert_allclose(network.predict(X), 40 + 3 * (h2 @ W3 + b3)[:, 0], rtol=1e-12)
    for found, expected in zip(network.activations(X), (h1, h2), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-13)


@pytest.mark.parametrize("sizes", [(1, 1, 1), (5, 7, 3), (21, 65, 33)])
def test_a_prediction_depends_on_its_row_alone_bit_for_bit(sizes):
    network, rng = random_network(*sizes), np.random.default_rng(1)
    X, order = rng.standard_normal((3001, sizes[0])), rng.permutation(3001)
    together = network.predict(X)
    np.testing.assert_array_equal(network.predict(np.asfortranarray(X[order])), together[order])
    np.testing.assert_array_equal([network.predict(row[None])[0] for row in X[:60]], together[:60])


def test_memory_does_not_grow_with_rows_times_units():
    network, X = random_network(2, 128, 8), np.zeros((100_000, 2))
    network.predict(X[:1])
    tracemalloc.start()
    predictions = network.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * predictions.nbytes


def test_extreme_rows_and_no_rows():
    network = random_network(2, 4, 3)
    far, farthest = network.predict(np.array([[1e12, -1e12], [1e308, -1e308]]))
    assert farthest == pytest.approx(far)
    assert network.predict(np.empty((0, 2))).shape == (0,)


def test_a_missing_value_gives_no_prediction():
    assert np.isnan(random_network(2, 4, 3).predict(np.array([[np.nan, 0]]))).all()


def test_wrong_shapes_are_refused():
    network = random_network(2, 4, 3)
    with pytest.raises(InputError, match="2 features"):
        network.predict(np.zeros((5, 3)))
    for change in ({"coefs": network.coefs[::-1]}, {"input_scale": np.ones(3)}, {"intercepts": ()}):
        with pytest.raises(InputError, match="shapes"):
            replace(network, **change)


def test_predicting_needs_neither_scikit_learn_nor_the_trainer():
    code = "import sys, sgdlab.network.weights; print({'sklearn', 'sgdlab.network.kernels.descent'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
