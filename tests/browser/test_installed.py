import subprocess
import sys
import zipfile

import psutil
from playwright.sync_api import expect

from benchmarks.browser import ROOT, lead, serving, visit


def test_the_wheel_runs_outside_the_checkout_on_localhost_with_its_theme(browser, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site-packages"
    zipfile.ZipFile(wheel).extractall(site)
    assert "sgdlab = sgdlab.cli:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()
    # As in a read-only install, Numba is left with nowhere to keep its cache.
    no_cache = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}

    with serving(
        command=[sys.executable, "-m", "sgdlab"], folder=tmp_path, PYTHONPATH=str(site), **no_cache
    ) as server:
        page = visit(browser, server.url)
        expect(lead(page)).to_contain_text("A linear model explains")
        expect(page.locator(".stApp")).to_have_css("color", "rgb(28, 36, 48)")
        listening = [c.laddr.ip for c in server.process.net_connections() if c.status == psutil.CONN_LISTEN]
        page.close()
    assert listening
    assert set(listening) <= {"127.0.0.1", "::1"}
    assert list(site.rglob("*.nbi")) == []
