"""How steady one server is: its memory on a million rows, ten visitors at once, and a hundred in turn."""

import os
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser, Page, expect

from benchmarks.browser import (
    Server,
    chromium,
    download,
    go_to,
    launch,
    lead,
    open_tab,
    press,
    serving,
    settle,
    upload,
    visit,
)
from benchmarks.data import write_diamonds
from benchmarks.memory import MB, PeakMemory
from benchmarks.pages import redraw_seconds, slide
from benchmarks.timing import print_row

VISITORS = 10
ROUNDS = 100


def main() -> None:
    with TemporaryDirectory() as name, chromium() as browser:
        for measure in (every_page, visitors_at_once, visitors_in_turn):
            measure(browser, Path(name))


def every_page(browser: Browser, folder: Path) -> None:
    print("\nOne file through every page and tab, with a budget of 1,024 MB")
    print_row(["", "seconds", "peak MB"])
    for title, rows, cache in (
        ("100,000 rows", 100_000, {}),
        ("1,078,800 rows", None, {}),
        ("the same, empty Numba cache", None, {"NUMBA_CACHE_DIR": str(folder / "cache")}),
    ):
        file = write_diamonds(folder, rows)
        with serving(SGDLAB_MEMORY_MB="1024", **cache) as server, PeakMemory(server.process) as peak:
            page = visit(browser, server.url)
            settle(page)
            started = time.perf_counter()
            for step in _tour(page, file, folder):
                if errors := page.locator(
                    ".stException, [data-testid=stAlertContentError]"
                ).all_inner_texts():
                    raise RuntimeError(f"{step}: {errors}")
            print_row([title, f"{time.perf_counter() - started:.0f}", f"{peak.megabytes:,.0f}"])
            page.close()


def _tour(page: Page, file: Path, folder: Path):
    upload(page, "Upload a table", file)
    expect(lead(page)).to_contain_text("price")
    settle(page)
    yield "Data"
    go_to(page, "Compare")
    for tab in ("Tracks", "Step size", "Errors", "Inference"):
        open_tab(page, tab)
        yield tab
    go_to(page, "Paths")
    page.get_by_role("radio", name="Lasso").click()
    settle(page)
    yield "Paths"
    go_to(page, "Network")
    press(page, "Train")
    yield "Network"
    go_to(page, "Predict")
    press(page, "Fit the standard set")
    yield "Standard set"
    page.get_by_text("Refit on all rows").click()
    settle(page)
    yield "Refit"
    upload(page, "Upload new rows", file)
    page.get_by_text("with a known value").wait_for()
    yield "New rows"
    download(page, "Download CSV", folder)
    yield "Download"
    open_tab(page, "Save and share")
    download(page, "Download report", folder)
    yield "Report"


def visitors_at_once(browser: Browser, folder: Path) -> None:
    print(f"\n{VISITORS} visitors train at once on 20,000 rows each, while another moves the λ slider")
    print_row(
        ["the ten's browser", "all done", "peak MB", "reader alone", "meanwhile", "ratio", "server's CPU"]
    )
    for title, yielding in (("competes for the cores", False), ("gets only spare time", True)):
        with serving() as server, PeakMemory(server.process) as peak:
            elapsed, alone, busy, load = _crowd(browser, server, folder, yielding)
        times = f"{alone * 1e3:.0f} ms", f"{busy * 1e3:.0f} ms", f"{busy / alone:.1f}×"
        print_row([title, f"{elapsed:.0f} s", f"{peak.megabytes:,.0f}", *times, f"{load:.0f}%"])


def _crowd(browser: Browser, server: Server, folder: Path, yielding: bool) -> tuple[float, ...]:
    reader = visit(browser, f"{server.url}/paths")
    settle(reader)
    reader.wait_for_timeout(5000)
    alone = redraw_seconds(reader, ".st-key-chart-paths", slide(reader))

    before = set(psutil.Process().children(recursive=True))
    crowd = launch(browser.browser_type)
    pages = [visit(crowd, server.url, height=600) for _ in range(VISITORS)]
    for number, page in enumerate(pages):
        upload(page, "Upload a table", _own_file(folder, number, 20_000))
    for number, page in enumerate(pages):
        expect(lead(page)).to_contain_text(f"“price {number}”")
        go_to(page, "Network")
    started = time.perf_counter()
    for page in pages:
        page.get_by_role("button", name="Train", exact=True).dispatch_event("click")
    pages[-1].get_by_text("in the queue").wait_for()
    if yielding:  # real visitors bring their own processors
        _give_way(set(psutil.Process().children(recursive=True)) - before)
    server.process.cpu_percent()
    busy = redraw_seconds(reader, ".st-key-chart-paths", slide(reader))
    load = server.process.cpu_percent()
    for number, page in enumerate(pages):
        expect(lead(page)).to_contain_text("The network is better", timeout=600_000)
        # Each file has its own noise level, so an error of the right size comes from no other file.
        rmse = float(lead(page).inner_text().split("RMSE ")[1].split()[0].replace(",", ""))
        if not 0.9 < rmse / 2**number < 1.3:
            raise RuntimeError(f"visitor {number} got an RMSE of {rmse}")
    elapsed = time.perf_counter() - started
    crowd.close()
    reader.close()
    return elapsed, alone, busy, load


def _give_way(processes: set[psutil.Process]) -> None:
    """Linux ranks threads within a session, and sessions among themselves."""
    for process in processes:
        with suppress(psutil.Error, OSError):
            for thread in process.threads():
                os.setpriority(os.PRIO_PROCESS, thread.id, 19)
            Path(f"/proc/{process.pid}/autogroup").write_text("19")


def visitors_in_turn(browser: Browser, folder: Path) -> None:
    print("\nRounds of upload, train and leave; closed tabs' data is kept for 2 s instead of 60")
    with serving(flags=["--server.disconnectedSessionTTL=2"]) as server:
        context = browser.new_context()  # one browser cache, which makes each round quicker
        for number in range(1, ROUNDS + 1):
            page = context.new_page()
            page.goto(server.url)
            upload(page, "Upload a table", _own_file(folder, number % 10, 20_000))
            expect(lead(page)).to_contain_text("“price")
            go_to(page, "Network", wait=False)
            page.get_by_role("button", name="Train", exact=True).click()
            page.get_by_text("Error while training").wait_for()
            page.close()
            if number in (10, ROUNDS):
                time.sleep(6)
                print_row([f"after {number}", f"{server.process.memory_info().rss / MB:,.0f} MB"])


def _own_file(folder: Path, number: int, rows: int) -> Path:
    rng = np.random.default_rng(number)
    frame = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    frame[f"price {number}"] = 2**number * (3 * frame["x0"] ** 2 + frame["x1"] + rng.normal(size=rows))
    frame.round(4).to_csv(folder / f"visitor-{number}.csv", index=False)
    return folder / f"visitor-{number}.csv"
