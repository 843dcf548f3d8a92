from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

import sgdlab
from sgdlab.models.fitting import fit_dataset
from sgdlab.models.leaderboard import BASELINE, leaderboard, recommended
from sgdlab.models.scores import gap


def test_the_ranking_comes_from_validation_and_not_from_the_test_rows(houses):
    dataset = sgdlab.prepare(houses, "price")
    blunt = fit_dataset(dataset, "ridge", reg_weight=3)
    fits = {"cheat": replace(blunt, test_predictions=dataset.actual[dataset.split.test])}
    board = leaderboard(dataset, fits | {"honest": fit_dataset(dataset, "ridge")})
    assert list(board.index) == ["honest", "cheat", BASELINE]
    assert recommended(board) == "honest"
    assert board.loc["cheat", "Test RMSE"] == 0
    assert board.loc["cheat", "Gap to the best"].endswith("more than noise")
    assert board.loc[BASELINE, "Test R²"] <= 0


@pytest.mark.parametrize("seed", range(30))
def test_a_gap_is_clear_when_a_paired_t_test_says_so(seed):
    rng = np.random.default_rng(seed)
    actual, first, second = np.zeros(60), 1.3 * rng.normal(size=60), rng.normal(size=60)
    found = gap(actual, first, second, None)
    assert found.is_clear == (ttest_rel(first**2, second**2).pvalue < 0.05)
    assert found.share == pytest.approx(np.linalg.norm(first) / np.linalg.norm(second) - 1)


def test_repeating_rows_within_clusters_adds_no_evidence():
    rng = np.random.default_rng(3)
    first, second, clusters = (
        np.repeat(v, 200) for v in (rng.normal(size=8), rng.normal(size=8), np.arange(8))
    )
    assert gap(np.zeros(1600), first, second, None).is_clear
    assert not gap(np.zeros(1600), first, second, clusters).is_clear
