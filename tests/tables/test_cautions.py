import numpy as np
import pandas as pd
import pytest

from sgdlab import prepare
from sgdlab.tables.cautions import find_cautions
from sgdlab.tables.dataset import prepare_setup


@pytest.fixture
def rides():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"temp": rng.normal(15, 8, 500), "wind": rng.gamma(2, 5, 500)})
    return frame.assign(cnt=(200 + 5 * frame["temp"] + rng.normal(0, 40, 500)).round())


def test_a_healthy_table_gets_no_caution(rides, houses):
    assert find_cautions(prepare(rides, "cnt")) == find_cautions(prepare(houses, "price")) == []


def test_parts_that_add_up_to_the_target_are_named(rides):
    rides["casual"] = np.random.default_rng(1).integers(300, size=500)
    rides["registered"] = rides["cnt"] - rides["casual"]
    dataset = prepare(rides, "cnt")
    (caution,) = find_cautions(dataset)
    assert sorted(caution.ignore) == ["casual", "registered"]
    assert "“casual”" in caution.message
    assert find_cautions(prepare_setup(rides, caution.applied_to(dataset.setup))) == []


def test_a_curved_copy_of_the_target_is_named(rides):
    (caution,) = find_cautions(prepare(rides.assign(bill=np.exp(rides["cnt"] / 30)), "cnt"))
    assert caution.ignore == ["bill"]


@pytest.mark.parametrize("code", [-200, -999, 9999])
def test_a_missing_value_code_is_offered_and_can_be_applied(rides, code):
    rides.loc[::10, "temp"] = code
    dataset = prepare(rides, "cnt")
    (caution,) = find_cautions(dataset)
    assert caution.missing_codes == {"temp": code}
    assert np.abs(prepare_setup(rides, caution.applied_to(dataset.setup)).X[:, 0]).max() < 50


def test_a_repeated_real_minimum_is_no_code(rides):
    assert find_cautions(prepare(rides.assign(temp=(rides["temp"] * 20).clip(-100)), "cnt")) == []


def test_duplicates_across_the_split_are_counted(rides):
    frame = pd.concat([rides, rides.iloc[:200]], ignore_index=True)
    dataset = prepare(frame, "cnt")
    repeated = frame.iloc[dataset.split.test].merge(frame.iloc[dataset.split.train].drop_duplicates())
    (caution,) = find_cautions(dataset)
    assert caution.message.startswith(
        f"{len(repeated) / len(dataset.split.test):.0%} of the test rows repeat"
    )


def test_too_few_rows(rides):
    messages = [caution.message for caution in find_cautions(prepare(rides.iloc[:10], "cnt"))]
    assert "8 training rows is few for 2 features" in messages[0]
    assert "2 test rows" in messages[1]
