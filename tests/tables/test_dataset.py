import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sgdlab
from sgdlab import InputError, prepare


def encoded(dataset, frame):
    preparation = dataset.preparation
    return pd.DataFrame(preparation.matrix(preparation.values(frame)), columns=dataset.feature_names)


def test_the_matrix_equals_one_made_with_pandas(houses):
    frame = houses.drop(columns="sold")
    dataset = prepare(frame, "price", test_size=0, baselines={"city": "Bergen"})
    expected = pd.get_dummies(frame.drop(columns="price"), prefix_sep=" = ", drop_first=True, dtype=float)
    expected["age is missing"] = frame["age"].isna().astype(float)
    expected["age"] = frame["age"].fillna(frame["age"].median())
    assert sorted(dataset.feature_names) == sorted(expected.columns)
    assert_array_equal(dataset.X, expected[dataset.feature_names])


def test_the_baseline_is_the_commonest_level_and_spellings_merge():
    frame = pd.DataFrame({"city": ["Oslo", " OSLO", "Ｏslo ", "Bergen", "bergen"] * 10, "y": range(50)})
    dataset = prepare(frame, "y", test_size=0)
    assert dataset.preparation.encoders[0].levels == ["Oslo", "Bergen"]
    assert_array_equal(dataset.X[:5, 0], [0, 0, 0, 1, 1])


def test_rare_levels_are_pooled_and_unseen_ones_join_them():
    frame = pd.DataFrame({"c": ["a"] * 300 + ["b"] * 200 + list("cdefgh"), "y": range(506)})
    dataset = prepare(frame, "y", test_size=0)
    assert dataset.feature_names == ["c = b", "c = (other)"]
    assert_array_equal(encoded(dataset, pd.DataFrame({"c": ["a", "c", "new"]})), [[0, 0], [0, 1], [0, 1]])


def test_without_a_pool_an_unseen_level_is_the_average_row():
    frame = pd.DataFrame({"c": ["a"] * 60 + ["b"] * 30 + ["c"] * 10, "y": range(100)})
    assert_allclose(encoded(prepare(frame, "y", test_size=0), pd.DataFrame({"c": ["z"]})), [[0.3, 0.1]])


def test_codes_that_differ_only_as_text_stay_apart():
    frame = pd.DataFrame({"version": ["1.1", "1.10", "1.2"] * 20, "y": range(60)})
    assert len(np.unique(prepare(frame, "y", test_size=0).X, axis=0)) == 3


def test_an_indicator_is_added_only_where_missingness_matters():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["telling", "random", "y"])
    frame.loc[frame["y"] > 2.2, "telling"] = np.nan
    frame.loc[frame["y"].abs() < 0.02, "random"] = np.nan
    assert prepare(frame, "y").feature_names == ["telling", "telling is missing", "random"]


def test_dates_become_a_trend_and_a_season():
    days = np.arange(1000)
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000)})
    frame["y"] = 7 * days / 365.2425 + 5 * np.sin(2 * np.pi * (days - 40) / 365.2425)
    model = sgdlab.fit(frame, "y", "ols", split="time", split_column="day")
    assert model.coefficients["day (years since 2020-01-01)"] == pytest.approx(7)
    assert model.scores["test"].rmse < 1e-8


@pytest.mark.parametrize(
    ("frequency", "periods", "cycles"),
    [("YS", 40, []), ("MS", 40, ["year"]), ("D", 60, ["week"]), ("h", 100, ["day"])],
)
def test_only_the_cycles_that_dates_cover_are_used(frequency, periods, cycles):
    frame = pd.DataFrame(
        {"t": pd.date_range("2000-01-01", periods=periods, freq=frequency), "y": range(periods)}
    )
    assert prepare(frame, "y").preparation.encoders[0].cycles == cycles


def test_squares_and_interactions_fit_a_quadratic_exactly():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(200), "b": rng.random(200), "g": rng.choice(["u", "v"], 200)})
    frame["y"] = frame["a"] ** 2 + frame["a"] * frame["b"] + 3 * frame["b"] * (frame["g"] == "v")
    assert sgdlab.fit(frame, "y", "ols", squares=True, interactions=True).scores["test"].rmse < 1e-10
    assert sgdlab.fit(frame, "y", "ols", squares=True).scores["test"].rmse > 0.1


def test_rows_without_a_target_are_counted_and_left_out(houses):
    houses.loc[:6, "price"] = [np.nan] * 5 + [np.inf, -999]
    dataset = prepare(houses, "price", missing_codes={"price": -999})
    assert_array_equal(dataset.unlabelled_rows, range(7))
    assert min(dataset.split.train.min(), dataset.split.test.min()) == 7
    assert "Left out 7 rows with no value for “price”." in dataset.notes


@pytest.mark.parametrize(
    ("columns", "choices", "cause"),
    [
        ({"x": [1, 2], "y": [3, 4]}, {}, "value in 2 rows"),
        ({"x": range(9), "y": [5] * 9}, {}, "is 5 in every training row"),
        ({"x": range(9), "y": list("abcdefghi")}, {}, "must be a column of numbers.*“a”"),
        ({"x": [1] * 9, "y": range(9)}, {}, "No column is left.*“x” is the same"),
        ({"x": range(9), "yy": range(9)}, {}, "no column “y”. Is “yy” meant"),
        ({"x": range(9), "y": range(-4, 5)}, {"log_target": True}, "no logarithm"),
        ({"x": list("aabbccaab"), "y": range(9)}, {"roles": {"x": "number"}}, "should hold numbers"),
        ({"x": list("aabbccaab"), "y": range(9)}, {"roles": {"x": "date"}}, "should hold dates"),
        ({"x": list("aabbccaab"), "y": range(9)}, {"baselines": {"x": "q"}}, "cannot be the baseline"),
        ({"x": range(9), "y": range(9)}, {"roles": {"x": "text"}}, "roles must be"),
        ({"x": range(9), "y": range(9)}, {"test_size": 20}, "test_size must be"),
    ],
)
def test_an_unusable_table_gets_a_message_that_names_the_cause(columns, choices, cause):
    with pytest.raises(InputError, match=cause):
        prepare(pd.DataFrame(columns), "y", **choices)


def test_a_matrix_too_large_for_memory_is_refused(monkeypatch):
    frame = pd.DataFrame({"c": np.arange(50_000) % 90, "y": np.arange(50_000.0)})
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1")
    with pytest.raises(InputError, match=r"matrix of 40,000 rows and 89 features needs.*Ignore some columns"):
        prepare(frame, "y", roles={"c": "category"})


def test_too_many_features_are_refused():
    frame = pd.DataFrame({f"c{i}": np.arange(500) % 100 for i in range(203)}).assign(y=range(500))
    with pytest.raises(InputError, match="limit is 20,000"):
        prepare(frame, "y", test_size=0, roles=dict.fromkeys(frame, "category"))


def test_the_frame_is_left_as_it_was(houses):
    before = houses.copy()
    prepare(houses, "price", missing_codes={"age": 3}, log_target=True, interactions=True)
    pd.testing.assert_frame_equal(houses, before)
