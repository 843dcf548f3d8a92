import os

import pytest

from benchmarks.data import REFERENCE_DATA


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public tables, which is not part of the repository."""
    if not REFERENCE_DATA.is_dir():
        reason = "the public reference data is absent; set SGDLAB_REFERENCE_DATA to its folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return REFERENCE_DATA
