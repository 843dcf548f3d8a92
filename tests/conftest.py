import os

import numpy as np
import pandas as pd
import pytest

from benchmarks.data import REFERENCE_DATA


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public tables, which is not part of the repository."""
    if not REFERENCE_DATA.is_dir():
        reason = "the public reference data is absent; set SGDLAB_REFERENCE_DATA to its folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return REFERENCE_DATA


@pytest.fixture
def houses():
    """A small table with a number, gaps, a category and a date."""
    rng = np.random.default_rng(0)
    area, age = rng.uniform(40, 240, 400).round(1), rng.integers(80, size=400).astype(float)
    city = rng.choice(["Oslo", "Bergen", "Tromsø"], 400, p=[0.5, 0.3, 0.2])
    price = 900 + 30 * area - 8 * age + 700 * (city == "Oslo") + rng.normal(0, 4 * area)
    age[rng.random(400) < 0.1] = np.nan
    sold = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=400), "D")
    return pd.DataFrame({"area": area, "age": age, "city": city, "sold": sold, "price": price.round()})
