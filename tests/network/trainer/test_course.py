"""Watching, stopping and continuing a fit."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from sgdlab import InputError, SigmoidNetwork
from sgdlab.training.folds import Folds
from sgdlab.training.optimisers import METHODS

GIVEN = {"step_size": 0.01, "batch_size": 32, "reg_weight": 1e-5}


def validation_loss(network, y):
    return np.nanmean((network.held_out_predictions_ - y) ** 2)


def test_progress_never_goes_back_and_snapshots_follow_the_training(surface):
    X, y = surface(200)
    network, reports, losses = SigmoidNetwork(16, 8), [], []

    def watch(progress):
        reports.append(progress)
        if len(reports) % 50 == 1:
            losses.append(np.mean((network.snapshot().predict(X) - y) ** 2))

    network.fit(X, y, callback=watch)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[0] >= 0
    assert fractions[-1] == pytest.approx(1)
    assert list(dict.fromkeys(report.stage for report in reports)) == ["Training", "Merging into one network"]
    assert all(report.history is network.history_ for report in reports)
    assert losses[-1] < losses[0] / 10


@pytest.mark.parametrize("in_time_order", [False, True])
@pytest.mark.parametrize("stop_at", [0, 0.3, "finishing", 0.97, 1])
def test_a_stop_anywhere_leaves_a_usable_network_that_can_be_finished(surface, in_time_order, stop_at):
    (X, y), answers = surface(300), []

    def stop(progress):
        answers.append(
            progress.stage != "Training" if stop_at == "finishing" else progress.fraction >= stop_at
        )
        return answers[-1]

    network = SigmoidNetwork(16, 8, epochs=60).fit(X, y, Folds(np.arange(300) // 30, in_time_order), stop)
    assert answers.count(True) == 1
    assert network.history_.outcome == "stopped"
    assert np.isfinite(network.predict(X)).all()
    stopped = validation_loss(network, y)

    network.resume(X, y)
    assert (network.history_.outcome, len(network.history_)) == ("finished", 60)
    assert validation_loss(network, y) <= stopped
    assert network.score(*surface(500, seed=1)) > 0.85


@pytest.mark.parametrize("batch_size", [256, 200_000])
def test_a_long_epoch_can_be_stopped_within_it(surface, batch_size):
    X, y = surface(200_000)
    reports = []
    network = SigmoidNetwork(256, 128, epochs=1, batch_size=batch_size, reg_weight=0)
    network.fit(X, y, callback=lambda progress: reports.append(progress) or True)
    assert reports[0].fraction < 0.05
    assert np.isfinite(validation_loss(network, y))


@pytest.mark.parametrize("method", METHODS)
def test_ten_epochs_and_ten_more_are_twenty(surface, method):
    X, y = surface(200)
    whole = SigmoidNetwork(epochs=20, method=method, **GIVEN).fit(X, y)
    half = SigmoidNetwork(epochs=10, method=method, warm_start=True, **GIVEN).fit(X, y)
    resumed = pickle.loads(pickle.dumps(half)).resume(X, y, epochs=10)
    for network in (resumed, half.fit(X, y)):
        np.testing.assert_array_equal(network.predict(X), whole.predict(X))
        assert network.history_.loss == whole.history_.loss


def test_continuing_helps_a_short_run_and_never_makes_things_worse(surface):
    X, y = surface(200)
    network = SigmoidNetwork(16, 8, epochs=5).fit(X, y)
    short = validation_loss(network, y)
    longer = validation_loss(network.resume(X, y, epochs=100), y)
    assert longer < short / 2
    kept = network.predict(X)
    network.set_params(step_size=1.0).resume(X, y, epochs=3)
    assert len(network.history_) == len(network.history_.validation_loss) == 108
    assert network.history_.validation_loss[-1] > 1.5 * longer
    np.testing.assert_array_equal(network.predict(X), kept)


@pytest.mark.parametrize("rows", [200, 350])
def test_a_warm_start_follows_new_rows(surface, rows):
    network = SigmoidNetwork(16, 8, epochs=60, warm_start=True).fit(*surface(200, noise=0))
    X, y = surface(rows, seed=1)
    assert network.fit(X, y + 20).score(X, y + 20) > 0.85
    assert len(network.held_out_predictions_) == rows


def test_what_cannot_be_continued_is_refused(surface):
    X, y = surface(50)
    network = SigmoidNetwork(4, 2, epochs=1)
    with pytest.raises(NotFittedError):
        network.resume(X, y)
    network.fit(X, y)
    with pytest.raises(InputError, match="same features"):
        network.resume(X[:, :2], y)
    with pytest.raises(InputError, match="NaN"):
        network.resume(X * np.nan, y)
    with pytest.raises(InputError, match="folds describe 9 rows"):
        network.resume(X, y, Folds.random(9))
    with pytest.raises(InputError, match="same features, m, k"):
        network.set_params(m=5).resume(X, y)
