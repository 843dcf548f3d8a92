import numpy as np
import pytest

from benchmarks.data import generated_matrix
from sgdlab import ClosedFormRegression, DivergenceError, SGDLinearRegression
from sgdlab.linear.landscape import Landscape

every_kind = pytest.mark.parametrize(
    ("shape", "reg_weight", "standardize"),
    [
        ((300, 5), 0.0, True),
        ((300, 5), 0.3, True),
        ((300, 5), 0.3, False),
        ((300, 1), 0.0, True),
        ((300, 1), 0.0, False),
        ((20, 50), 0.3, True),
        ((20, 50), 0.3, False),
    ],
    ids=str,
)


def landscape_of(X, y, reg_weight=0.0, standardize=True):
    exact = ClosedFormRegression(reg_weight, standardize=standardize).fit(X, y)
    optimum = np.append(exact.coef_, exact.intercept_)
    return Landscape(X, y, reg_weight, exact.coef_, exact.intercept_, standardize), optimum


@every_kind
def test_excess_equals_the_loss_worked_out_directly(shape, reg_weight, standardize):
    X, y = generated_matrix(*shape)
    landscape, optimum = landscape_of(X, y, reg_weight, standardize)
    points = np.vstack([optimum, optimum * np.random.default_rng(0).normal(1, 0.1, (4, len(optimum)))])
    weights = points[:, :-1] * (X.std(axis=0) if standardize else 1)
    residuals = points[:, :-1] @ X.T + points[:, -1:] - y
    losses = (residuals**2).mean(axis=1) + reg_weight * (weights**2).sum(axis=1)
    assert landscape.optimal_loss == pytest.approx(losses[0])
    assert landscape.excess(points) == pytest.approx(losses / losses[0] - 1)


def test_excess_is_meaningful_below_the_rounding_of_the_loss():
    landscape, optimum = landscape_of(*generated_matrix(300, 5))
    far, near = landscape.excess(optimum * np.array([[1 + 1e-2], [1 + 1e-10]]))
    assert near == pytest.approx(far * 1e-16, rel=1e-3, abs=0)


@pytest.mark.parametrize("shape", [(300, 5), (20, 50)])
def test_a_perfect_fit_still_has_a_finite_excess_that_falls(shape):
    X, _ = generated_matrix(*shape)
    y = X[:, 0] + 1
    excess = landscape_of(X, y)[0].excess(SGDLinearRegression().fit(X, y).track_)
    assert np.isfinite(excess[0])
    assert excess[-1] < 1e-8


@every_kind
def test_curvature_equals_that_of_the_explicit_hessian(shape, reg_weight, standardize):
    X, y = generated_matrix(*shape)
    A = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0) if standardize else X, np.ones(len(X))])
    values = np.linalg.eigvalsh(A.T @ A / len(X) + reg_weight * np.diag([1] * X.shape[1] + [0]))
    landscape, _ = landscape_of(X, y, reg_weight, standardize)
    assert landscape.step_limit() == pytest.approx(1 / values[-1])
    if standardize or shape[0] > shape[1]:
        assert landscape.condition_number == pytest.approx(values[-1] / values[0])


def test_level_directions_do_not_count_in_the_condition_number():
    X, y = generated_matrix(300, 1)
    assert landscape_of(np.column_stack([X, 2 * X, np.ones(300)]), y)[0].condition_number == pytest.approx(2)


@pytest.mark.parametrize("method", ["sgd", "momentum"])
@pytest.mark.parametrize(("batch_size", "margin"), [(1024, 1.05), (64, 2), (4, 2)])
def test_real_runs_diverge_above_the_limit_and_not_below(method, batch_size, margin):
    X, y = generated_matrix(1024, 10)
    limit = landscape_of(X, y)[0].step_limit(method, batch_size)
    stable = SGDLinearRegression(limit / margin, 100, batch_size, method=method).fit(X, y)
    assert stable.history_.loss[-1] < stable.history_.initial_loss
    with pytest.raises(DivergenceError):
        stable.set_params(step_size=limit * margin).fit(X, y)


def test_the_limit_allows_for_a_rare_category():
    X, y = generated_matrix(4096, 4)
    X[:, 3] = np.arange(len(X)) < 3
    limit = landscape_of(X, y)[0].step_limit("sgd", 64)
    assert SGDLinearRegression(0.8 * limit, 50, 64).fit(X, y).score(X, y) > 0
    with pytest.raises(DivergenceError):
        SGDLinearRegression(1.5 * limit, 50, 64).fit(X, y)


@every_kind
def test_the_plane_holds_the_tracks_and_never_overstates_their_loss(shape, reg_weight, standardize):
    X, y = generated_matrix(*shape)
    landscape, _ = landscape_of(X, y, reg_weight, standardize)
    run = SGDLinearRegression(epochs=8, reg_weight=reg_weight, method="sgd", standardize=standardize)
    plane = landscape.plane([run.fit(X, y).track_])
    along, across = plane.tracks[0].T
    assert plane.x[0] < min(along.min(), 0) <= max(along.max(), 0) < plane.x[-1]
    assert np.abs(across).max() < plane.y[-1]
    terms = np.stack(np.meshgrid(plane.x**2, plane.y**2), axis=-1).reshape(-1, 2)
    gentle, steep = np.linalg.lstsq(terms, plane.excess.ravel())[0]
    assert steep >= gentle * (1 - 1e-9)
    if shape[1] == 1:  # a slope and an intercept: the plane is everything
        assert gentle * along**2 + steep * across**2 == pytest.approx(landscape.excess(run.track_))
    assert np.all(steep * across**2 <= landscape.excess(run.track_) * (1 + 1e-6))


def test_a_constant_target_has_a_plane_too():
    X, y = generated_matrix(50, 3)[0], np.ones(50)
    plane = landscape_of(X, y)[0].plane([SGDLinearRegression().fit(X, y).track_])
    assert np.isfinite(plane.excess).all()
    assert plane.x[0] < 0 < plane.x[-1]
