import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sgdlab import InputError, prepare


def table(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(30, 300)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(40, size=rows), "D"),
            "site": rng.choice(list("abcdefghijklmno"), rows),
            "part": rng.choice(["train", "train", "Test"], rows),
            "y": rng.normal(size=rows),
        }
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("split", "column"), [("random", None), ("time", "day"), ("group", "site"), ("column", "part")]
)
def test_every_row_is_on_exactly_one_side_and_no_fold_is_empty(seed, split, column):
    frame = table(seed)
    rows = prepare(frame, "y", split=split, split_column=column, seed=seed).split
    assert_array_equal(np.sort([*rows.train, *rows.test]), range(len(frame)))
    assert 0.05 < len(rows.test) / len(frame) < 0.5
    assert np.bincount(rows.folds.ids).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_time_split_only_ever_predicts_later_rows(seed):
    frame = table(seed)
    rows = prepare(frame, "y", split="time", split_column="day").split
    days = frame["day"].to_numpy()
    assert days[rows.train].max() < days[rows.test].min()
    for fold in rows.folds.validated:
        assert (
            days[rows.train[rows.folds.training_mask(fold)]].max()
            < days[rows.train[rows.folds.ids == fold]].min()
        )


@pytest.mark.parametrize("seed", range(10))
def test_a_group_stays_on_one_side_and_in_one_fold(seed):
    frame = table(seed)
    dataset = prepare(frame, "y", split="group", split_column="site", seed=seed)
    rows = dataset.split
    assert set(frame["site"][rows.train]).isdisjoint(frame["site"][rows.test])
    assert pd.Series(rows.folds.ids).groupby(frame["site"][rows.train].to_numpy()).nunique().max() == 1
    assert dataset.roles["site"].role == "ignored"


def test_a_column_marks_the_test_rows():
    frame = table(0)
    for value, marked in ((None, "Test"), ("TRAIN", "train")):
        rows = prepare(frame, "y", split="column", split_column="part", test_value=value).split
        assert_array_equal(rows.test, np.flatnonzero(frame["part"] == marked))


def test_with_no_column_the_latest_rows_are_the_last():
    frame = table(0).iloc[:30]
    assert_array_equal(prepare(frame, "y", split="time").split.test, range(24, 30))


def test_the_seed_decides_a_random_split():
    first, again, other = (prepare(table(0), "y", seed=seed).split.test.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("split", "column"), [("time", "day"), ("group", "site"), ("column", "part")])
def test_refitting_uses_every_row_and_the_same_columns(split, column):
    frame = table(0)
    dataset = prepare(frame, "y", split=split, split_column=column)
    whole = prepare(frame, "y", **dataset.setup.without_test().changes())
    assert len(whole.split.train) == len(frame)
    assert whole.preparation.column_names == dataset.preparation.column_names


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"split": "group"}, "needs a column"),
        ({"split": "group", "split_column": "part"}, "at least three groups"),
        ({"split": "column", "split_column": "part", "test_value": "x"}, "must mark some rows"),
        ({"split": "time", "split_column": "site"}, "should hold dates"),
        ({"split_column": "day"}, "only applies"),
    ],
)
def test_an_impossible_split_says_why(choices, cause):
    with pytest.raises(InputError, match=cause):
        prepare(table(0), "y", **choices)
