from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from sgdlab.training.batches import shuffle


def shuffled(rows, rng):
    order = np.arange(rows)
    shuffle(order, rng)
    return order


@pytest.mark.parametrize("rows", [0, 1, 2, 1000])
def test_every_row_is_kept(rows):
    assert sorted(shuffled(rows, np.random.default_rng(0))) == list(range(rows))


def test_the_seed_decides_the_order():
    first, again, other = (shuffled(100, np.random.default_rng(seed)).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_every_permutation_is_equally_likely():
    rng = np.random.default_rng(0)
    counts = Counter(tuple(shuffled(4, rng)) for _ in range(24_000))
    assert len(counts) == 24
    assert chisquare(list(counts.values())).pvalue > 0.001
