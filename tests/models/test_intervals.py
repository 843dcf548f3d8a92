import numpy as np
import pandas as pd
import pytest

import sgdlab
from sgdlab.models.model import KINDS


def fanning(rows, seed):
    """The noise grows with `z`, which has no effect on the mean."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "z": rng.uniform(0, 1, rows)})
    return frame.assign(y=3 * frame["x"] + (0.2 + 2 * frame["z"]) * rng.standard_t(5, rows))


def covered(model, frame, level):
    lower, upper = model.predict_interval(frame, level)
    return (lower <= frame["y"]) & (frame["y"] <= upper)


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_and_are_wider_where_errors_are_larger(kind):
    model, fresh = sgdlab.fit(fanning(4000, 0), "y", kind, test_size=0), fanning(20_000, 1)
    for level in (0.5, 0.9):
        assert covered(model, fresh, level).mean() == pytest.approx(level, abs=0.04)
    widths = np.subtract(*model.predict_interval(fresh)[::-1])
    assert widths[fresh["z"] > 0.8].mean() > 2.5 * widths[fresh["z"] < 0.2].mean()
    assert covered(model, fresh[fresh["z"] > 0.8], 0.9).mean() > 0.85


@pytest.mark.parametrize("rows", [15, 60])
def test_coverage_holds_on_average_for_small_tables(rows):
    fresh = fanning(2000, 999)
    shares = [covered(sgdlab.fit(fanning(rows, s), "y", test_size=0), fresh, 0.8).mean() for s in range(80)]
    assert 0.78 < np.mean(shares) < 0.87


def test_an_overfitted_model_still_covers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2200, 101))).rename(columns={100: "y"})
    assert covered(sgdlab.fit(frame[:200], "y", "ols", test_size=0), frame[200:], 0.9).mean() > 0.85


@pytest.mark.parametrize(("level", "cause"), [(90, "between 0 and 1"), (0.99, "95% at most")])
def test_a_level_that_cannot_be_honoured_is_refused(level, cause):
    frame = fanning(19, 0)
    with pytest.raises(sgdlab.InputError, match=cause):
        sgdlab.fit(frame, "y", test_size=0).predict_interval(frame, level)


@pytest.mark.parametrize("kind", ["ridge", "network"])
def test_intervals_widen_to_cover_rows_whose_values_had_to_be_guessed(kind):
    model, fresh = sgdlab.fit(fanning(2000, 0), "y", kind), fanning(5000, 1)
    assert covered(model, fresh.assign(x=np.nan), 0.9).mean() == pytest.approx(0.9, abs=0.05)


def test_an_extreme_row_gets_no_narrower_an_interval_than_ordinary_ones():
    model = sgdlab.fit(frame := fanning(2000, 0), "y", test_size=0)
    lower, upper = model.predict_interval(pd.concat([frame, pd.DataFrame({"x": [9.0], "z": [-5.0]})]))
    assert (upper - lower)[-1] >= 0.999 * np.quantile((upper - lower)[:-1], 0.1)
