import numpy as np

from sgdlab.network.sweep import size_sweep
from sgdlab.training.folds import Folds


def test_the_sweep_shows_that_one_unit_is_too_few(surface):
    sweep = size_sweep(*surface(500), ms=(1, 16), ks=(2, 4, 8))
    assert (sweep.ms, sweep.ks, sweep.rows) == ((1, 16), (2, 4, 8), 500)
    assert sweep.validation_rmse[0].min() > 2 * sweep.validation_rmse[1].max()
    assert 2.5 < sweep.validation_rmse[1, 2] < 4.5  # the noise is 3


def test_a_stopped_sweep_of_a_large_table_keeps_its_finished_cells(surface):
    fractions = []

    def stop(progress):
        fractions.append(progress.fraction)
        return progress.fraction > 0.6

    sweep = size_sweep(*surface(50_000), Folds.random(50_000), ms=(2, 4), ks=(2, 4), callback=stop)
    assert np.isnan(sweep.validation_rmse).tolist() == [[False, False], [True, True]]
    assert sweep.rows <= 5000
    assert fractions == sorted(fractions)
