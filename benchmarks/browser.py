"""A real server on this machine and a real browser on it, for benchmarks and tests."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, BrowserType, Locator, Page, expect, sync_playwright

ROOT = Path(__file__).parents[1]
CHROMIUM = os.environ.get("SGDLAB_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
PATIENCE_MS = 180_000  # an empty cache means compiling the trainers first


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process


@contextmanager
def serving(
    script: Path = ROOT / "streamlit_app.py",
    *,
    flags: Sequence[str] = (),
    command: list[str] | None = None,
    folder: Path = ROOT,
    **environment: str,
) -> Iterator[Server]:
    """Every script runs from the project's folder, and so with the same Streamlit settings."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    streamlit = [sys.executable, "-m", "streamlit", "run", str(script), "--server.address=127.0.0.1"]
    process = subprocess.Popen(
        [*(command or streamlit), f"--server.port={port}", "--server.headless=true", *flags],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 60
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.")
            time.sleep(0.01)
        yield Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid))
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = launch(playwright.chromium)
        yield browser
        browser.close()


def launch(kind: BrowserType) -> Browser:
    return kind.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


def visit(browser: Browser, url: str, width: int = 1400, height: int = 1000, **options: object) -> Page:
    """A new visitor."""
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    return page


def settle(page: Page) -> None:
    """Wait until the script has ended and no job shows progress."""
    page.wait_for_function(
        """() => {
            const signs = '.stProgress, .stSpinner, [data-testid=stSkeleton], [data-stale=true]';
            const busy = document.querySelector(signs)
                || !document.querySelector('[data-test-script-state=notRunning] h1')
                || [...document.querySelectorAll('.stPlotlyChart')].some(chart => !chart.querySelector('svg'));
            window.calmSince = busy ? null : window.calmSince ?? performance.now();
            const calm = !busy && performance.now() - window.calmSince > 400;
            if (calm) window.calmSince = null;
            return calm;
        }""",
        polling=30,
    )


def lead(page: Page) -> Locator:
    """The sentence that a page opens with."""
    return page.locator("h3").first


def go_to(page: Page, name: str, wait: bool = True) -> None:
    title = page.locator("h1").inner_text()
    page.get_by_test_id("stTopNavLink").filter(has_text=name).last.click()
    expect(page.locator("h1").first).not_to_have_text(title)
    if wait:
        settle(page)


def press(page: Page, label: str) -> None:
    page.get_by_role("button", name=re.compile(f"{re.escape(label)}$")).click()
    settle(page)


def open_tab(page: Page, title: str) -> None:
    page.get_by_role("tab", name=title).click()
    settle(page)


def download(page: Page, label: str, folder: Path) -> Path:
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def upload(page: Page, label: str, file: Path) -> None:
    page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input[type=file]").set_input_files(
        file
    )


def choose(page: Page, label: str, option: str) -> None:
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("combobox", name=label, exact=True).fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
