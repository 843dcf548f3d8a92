import numpy as np
import pytest

from benchmarks.data import generated_matrix
from sgdlab import SigmoidNetwork
from sgdlab.linear.held_out import held_out_predictions
from sgdlab.network.diagnosis import diagnose
from sgdlab.training.folds import Folds


def findings(X, y, **settings):
    folds = Folds.random(len(y))
    network = SigmoidNetwork(**settings).fit(X, y, folds)
    errors = (held_out_predictions(X, y, 1e-3, 0, folds) - y) ** 2
    return dict(diagnose(network, X, y, errors[~np.isnan(network.held_out_predictions_)].mean()))


@pytest.mark.parametrize(("rows", "noise"), [(40, 0.3), (300, 0), (300, 0.3), (300, 30)])
def test_default_fits_raise_no_alarm(surface, rows, noise):
    assert findings(*surface(rows, noise)) == {}


def test_a_linear_table_raises_no_alarm():
    assert findings(*generated_matrix(300, 30)) == {}


def test_overfitting(surface):
    found = findings(*surface(200, noise=2), reg_weight=0, epochs=1000)
    assert "Raise the penalty" in found["overfitting"]
    assert "underfitting" not in found


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"epochs": 1, "reg_weight": 0}, "more epochs"),
        ({"reg_weight": 10}, "ower the penalty"),
        ({"step_size": 1e-7, "reg_weight": 0}, "step size"),
    ],
)
def test_underfitting(settings, cure):
    assert cure in findings(*generated_matrix(300, 10), **settings)["underfitting"]


def test_a_constant_prediction_underfits_even_where_the_line_is_no_better(surface):
    assert "ower the penalty" in findings(*surface(300), reg_weight=10)["underfitting"]


def test_saturation(surface):
    assert (
        "Lower the step size" in findings(*surface(300), step_size=2, epochs=30, reg_weight=0)["saturation"]
    )
