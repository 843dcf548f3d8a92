import numpy as np
import pandas as pd
import pytest

import sgdlab
from sgdlab.tables.roles import propose_target

ROWS = 400
rng = np.random.default_rng(0)


def role_of(name, values, **choices):
    frame = pd.DataFrame(
        {name: values, "x": np.sin(np.arange(len(values))), "y": np.cos(np.arange(len(values)))}
    )
    return sgdlab.prepare(frame, "y", **choices).roles[name]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(1, ROWS + 1), "row number"),
        ("column 1", rng.permutation(ROWS), "row number"),
        ("rownames", np.arange(ROWS) * 3, "row number"),
        ("customer", 100_000 + rng.permutation(ROWS), "row number"),
        ("OrderID", rng.integers(10**9, size=ROWS), "ID"),
        ("sku", [f"{i:05d}" for i in range(10_000)], "ID"),
        ("sku", [f"{i:06d}" for i in range(40_000)], "ID"),
        ("k", [7.0] * ROWS, "same"),
        ("k", [0.1 + 0.2, 0.3] * (ROWS // 2), "same"),
        ("k", ["EU", " eu"] * (ROWS // 2), "same"),
        ("k", [None] * ROWS, "empty"),
        (
            "note",
            [f"The customer called about order {i}" if i % 9 == 0 else None for i in range(ROWS)],
            "free text",
        ),
    ],
)
def test_columns_that_are_no_features_are_ignored_with_a_reason(name, values, reason):
    guess = role_of(name, values)
    assert guess.role == "ignored"
    assert reason in guess.reason


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Year", np.arange(1880, 2013), "number"),
        ("reading", 1_700_000_000 + np.arange(ROWS), "number"),
        ("Reynolds number", rng.integers(10**6, size=ROWS), "number"),
        ("number of rooms", rng.integers(9, size=ROWS), "number"),
        ("tiny", 1e-10 * rng.random(ROWS), "number"),
        ("store_id", rng.integers(8, size=ROWS), "category"),
        ("zipcode", 98_000 + rng.integers(20, size=ROWS), "category"),
        ("flag", rng.choice(["Y", None], ROWS), "category"),
        ("sold", pd.date_range("2020-01-01", periods=ROWS), "date"),
    ],
)
def test_real_features_are_kept(name, values, role):
    assert role_of(name, values).role == role


def test_one_two_three_is_a_feature_when_there_is_no_other():
    frame = pd.DataFrame({"x": np.arange(1, 21), "y": np.arange(20) ** 2})
    assert sgdlab.prepare(frame, "y").feature_names == ["x"]


def test_the_user_overrules_a_guess():
    assert role_of("n", np.arange(ROWS), roles={"N": "number"}) == ("number", "your choice")
    assert role_of("origin", np.arange(ROWS) % 3, roles={"origin": "category"}).role == "category"


@pytest.mark.parametrize(
    ("names", "target"),
    [
        (["area", "SalePrice", "rooms"], "SalePrice"),
        (["carat", "price", "x", "y", "z"], "price"),
        (["a", "y", "b"], "y"),
        (["a", "b", "c"], "c"),
        (["octane", *(f"{nm} nm" for nm in range(900, 930))], "octane"),
    ],
)
def test_a_sensible_target_is_proposed(names, target):
    frame = pd.DataFrame(rng.random((50, len(names))), columns=names).assign(id=range(50), kind="a")
    assert propose_target(frame) == target
