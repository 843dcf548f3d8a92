import numpy as np
import pandas as pd
import pytest

from sgdlab import InputError
from sgdlab.training.checks import check_choice, check_flag, check_number, check_share, numeric_arrays


def test_ready_arrays_are_not_copied():
    X, y = np.ones((3, 2)), np.ones(3)
    checked = numeric_arrays(X, y)
    assert checked[0] is X
    assert checked[1] is y


def test_other_inputs_become_contiguous_floats():
    X, y = numeric_arrays(pd.DataFrame({"a": [1, 2], "b": [True, False]}), [3, 4])
    assert (X.tolist(), y.tolist()) == ([[1, 1], [2, 0]], [3, 4])
    assert X.flags.c_contiguous
    assert X.dtype == y.dtype == np.float64


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [2]], ["a", "b"], "not text"),
        ([["a"], ["b"]], [1, 2], "not text"),
        ([[1], [2]], [1, None], "NaN"),
        (np.ones((2, 1)), np.array([1, np.inf]), "infinity"),
        (np.ones((2, 1)), np.ones(3), "inconsistent"),
        (np.ones((2, 0)), np.ones(2), "0 feature"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(X, y, cause):
    with pytest.raises(InputError, match=cause):
        numeric_arrays(X, y)


@pytest.mark.parametrize(
    ("check", "options", "good", "bad"),
    [
        (check_number, {}, [1, np.float32(0.5)], [0, -1, np.nan, np.inf, True, "auto", None]),
        (check_number, {"whole": True, "zero": True, "auto": True}, [0, np.int64(3), "auto"], [1.5, "3"]),
        (check_share, {}, [0, 0.5, 1], [-0.1, 1.1, np.nan, True, "1"]),
        (check_flag, {}, [True, np.False_], [1, "no", None]),
        (check_choice, {"choices": ["a", "b"]}, ["a"], ["c", ["a"], None]),
    ],
)
def test_settings(check, options, good, bad):
    for value in good:
        check("setting", value, **options)
    for value in bad:
        with pytest.raises(InputError, match="setting must be"):
            check("setting", value, **options)
