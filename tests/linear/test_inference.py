import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from benchmarks.closed_form import nist_sets
from benchmarks.data import generated_matrix
from sgdlab import InputError
from sgdlab.linear.inference import least_squares_inference


@pytest.mark.parametrize("rows", [25, 30_000])
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_agrees_with_statsmodels(rows, robust, fit_intercept):
    X, y = generated_matrix(rows, 6)
    y *= 1 + np.abs(X[:, 0]) / X[:, 0].std()
    design = sm.add_constant(X) if fit_intercept else X
    peer = sm.OLS(y, design).fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    found = least_squares_inference(X, y, robust=robust, level=0.9, fit_intercept=fit_intercept)
    np.testing.assert_allclose(found.estimates, peer.params, rtol=1e-8)
    np.testing.assert_allclose(found.standard_errors, peer.bse, rtol=1e-8)
    np.testing.assert_allclose(np.column_stack([found.lower, found.upper]), peer.conf_int(0.1), rtol=1e-7)
    np.testing.assert_allclose(found.p_values, peer.pvalues, rtol=1e-6, atol=1e-300)
    assert (found.r_squared, found.adjusted_r_squared) == pytest.approx((peer.rsquared, peer.rsquared_adj))
    assert (found.residual_sd, found.residual_df) == pytest.approx((peer.scale**0.5, peer.df_resid))


def test_variance_inflation_factors():
    X, y = generated_matrix(100, 5)
    expected = [variance_inflation_factor(sm.add_constant(X), j) for j in range(1, 6)]
    np.testing.assert_allclose(least_squares_inference(X, y).vif, [np.nan, *expected])


def test_reproduces_the_published_prostate_table(reference_data):
    frame = pd.read_csv(reference_data / "tables" / "prostate.csv")
    features, train = frame.loc[:, "lcavol":"pgg45"], frame["train"] == "T"
    Z = (features - features.mean()) / features.std()
    found = least_squares_inference(Z[train], frame["lpsa"][train])
    assert list(found.estimates.round(3)) == [
        2.465,
        0.680,
        0.263,
        -0.141,
        0.210,
        0.305,
        -0.288,
        -0.021,
        0.267,
    ]
    assert list(found.standard_errors.round(2)) == [0.09, 0.13, 0.10, 0.10, 0.10, 0.12, 0.15, 0.15, 0.15]
    errors = found.estimates[0] + Z[~train] @ found.estimates[1:] - frame["lpsa"][~train]
    assert round(np.mean(errors**2), 3) == 0.521


def test_certified_standard_errors(reference_data):
    for name, (X, y, certified) in nist_sets().items():
        found = least_squares_inference(X, y, fit_intercept=certified["intercept"])
        expected = np.array(
            [*certified["std_errors"], certified["residual_sd"], certified["r_squared"]], float
        )
        np.testing.assert_allclose(
            [*found.standard_errors, found.residual_sd, found.r_squared],
            expected,
            rtol=1e-7 if name == "Filip" else 1e-10,
            atol=0 if expected.all() else 1e-9,  # two sets are fitted exactly
            err_msg=name,
        )


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(("shift", "unknown"), [(2, [0, 3, 4, 5]), (0, [3, 4, 5])])
def test_dependent_and_constant_columns_get_no_standard_errors(robust, shift, unknown):
    X, y = generated_matrix(80, 3)
    found = least_squares_inference(np.column_stack([X, 3 * X[:, 2] + shift, np.ones(80)]), y, robust=robust)
    reduced = least_squares_inference(X, y, robust=robust)
    assert list(found.dependent) == [2, 3]
    assert list(np.flatnonzero(np.isnan(found.standard_errors))) == unknown
    known = np.flatnonzero(~np.isnan(found.estimates))
    np.testing.assert_allclose(found.standard_errors[known], reduced.standard_errors[known])
    assert found.residual_df == reduced.residual_df


def test_a_category_of_one_row_has_a_sensible_robust_error():
    X, y = generated_matrix(400, 2)
    X = np.column_stack([X, np.arange(400) == 7])
    robust, classical = (least_squares_inference(X, y, robust=flag).standard_errors for flag in (True, False))
    np.testing.assert_allclose(robust, classical, rtol=0.2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("columns", [9, 10, 40])
def test_with_no_spare_rows_there_are_no_standard_errors(columns, robust):
    found = least_squares_inference(*generated_matrix(10, columns), robust=robust)
    assert found.residual_df == 0
    assert found.r_squared == pytest.approx(1)
    assert found.p_values.shape == (columns + 1,)
    assert np.isnan([found.standard_errors, found.lower, found.p_values]).all()


@pytest.mark.filterwarnings("error")
def test_a_constant_target_has_no_r_squared():
    assert np.isnan(least_squares_inference(generated_matrix(10, 2)[0], np.full(10, 0.1)).r_squared)


@pytest.mark.parametrize("level", [0, 1, 95, "high"])
def test_refuses_an_impossible_level(level):
    with pytest.raises(InputError, match="level"):
        least_squares_inference(*generated_matrix(10, 2), level=level)
