import os
import subprocess
import sys

import pytest

from sgdlab import InputError, limits

TOO_LARGE = """
import resource
import numpy as np, pandas as pd, sgdlab

rng = np.random.default_rng(0)
small = pd.DataFrame(rng.random((100, 3)), columns=list("aby"))
codes = pd.DataFrame(rng.integers(100, size=(100_000, 60), dtype=np.int8)).add_prefix("c").assign(y=rng.random(100_000))
sgdlab.fit(small, "y")
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for work in (
    lambda: sgdlab.fit(small, "y", "network", m=10**6, k=10**6),
    lambda: sgdlab.fit(codes, "y", roles=dict.fromkeys(codes, "category")),
    lambda: sgdlab.read_table(b"a," * 30_000 + b"a\\n" + b"1," * 30_000 + b"1\\n"),
    lambda: sgdlab.read_table("huge.csv"),
    lambda: sgdlab.load("huge.csv"),
):
    try:
        work()
    except sgdlab.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap on memory")
def test_work_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(5 * 2**30)
    environment = os.environ | {"SGDLAB_MEMORY_MB": "1000", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", TOO_LARGE], cwd=tmp_path, env=environment, timeout=200
    )
    causes = ["5,000,000", "Ignore some columns", "20,000", "200 MB", "200 MB"]
    for refusal, cause in zip(printed.decode().splitlines(), causes, strict=True):
        assert cause in refusal


@pytest.mark.parametrize(("granted", "is_limit"), [("734003200\n", True), ("max\n", False)])
def test_the_budget_follows_the_container(tmp_path, monkeypatch, granted, is_limit):
    (tmp_path / "memory.max").write_text(granted)
    monkeypatch.setattr(limits, "_CONTAINER_LIMITS", [tmp_path / "memory.max", tmp_path / "absent"])
    monkeypatch.delenv("SGDLAB_MEMORY_MB", raising=False)
    assert (limits.memory_budget() == 700 * limits.MB) == is_limit


def test_one_setting_overrides_the_budget(monkeypatch):
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1234")
    assert limits.memory_budget() == 1234 * limits.MB
    monkeypatch.setenv("SGDLAB_MEMORY_MB", "1 GB")
    with pytest.raises(InputError, match="whole number of megabytes"):
        limits.memory_budget()
