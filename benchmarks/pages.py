"""How quick the app is in a real browser, beside a bare Streamlit page and a plain scikit-learn one."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import Browser, Page, expect

from benchmarks.browser import ROOT, chromium, go_to, lead, open_tab, press, serving, settle, upload, visit
from benchmarks.data import write_diamonds
from benchmarks.timing import print_row

APP = ROOT / "streamlit_app.py"
BARE, PLAIN = (Path(__file__).parent / "baselines" / name for name in ("bare_page.py", "plain_page.py"))
CHART = ".js-plotly-plot .cartesianlayer"
# Resolves to the milliseconds from the user's last input to the frame after a chart shows new contents.
WATCH = """selector => {
    const contents = () => {
        const chart = document.querySelector(`${selector} .js-plotly-plot`);
        return chart?._fullLayout && chart.querySelector('.cartesianlayer')
            && JSON.stringify([chart.layout.shapes, chart.data[0].x, chart.data[0].y]);
    };
    const before = contents();
    for (const event of ['pointerup', 'keydown'])
        addEventListener(event, () => window.lastInput = performance.now(), true);
    window.redrawn = new Promise(resolve => {
        const check = () => (contents() || before) == before
            ? requestAnimationFrame(check) : requestAnimationFrame(() => resolve(performance.now() - window.lastInput));
        check();
    });
}"""
UNTIL_STOPPING = """() => new Promise(resolve => {
    const check = () => /Stopping|Stopped early/.test(document.body.textContent)
        ? resolve(performance.now() - window.lastInput) : requestAnimationFrame(check);
    check();
})"""


def main() -> None:
    with TemporaryDirectory() as folder, chromium() as browser:
        small, large = write_diamonds(Path(folder), 20_000), write_diamonds(Path(folder))
        _report("From moving a control to the redrawn chart", "bare page", _controls(browser, small, large))
        _report(
            "From starting the server to the first chart", "bare page", _cold_starts(browser, Path(folder))
        )
        ours, plain = (median(_upload_times(browser, script, large)) for script in (APP, PLAIN))
        _report("From uploading to the first fitted chart", "plain page", [("1,078,800 rows", ours, plain)])


def redraw_seconds(page: Page, chart: str, move: Callable[[int], None], repeats: int = 15) -> float:
    times = []
    for turn in range(repeats):
        page.evaluate(WATCH, chart)
        move(turn)
        times.append(page.evaluate("window.redrawn") / 1000)
        page.wait_for_timeout(300)
    return median(times)


def slide(page: Page) -> Callable[[int], None]:
    box = page.get_by_test_id("stSlider").bounding_box()
    thumb = page.get_by_role("slider").bounding_box()
    return lambda turn: page.mouse.click(
        box["x"] + box["width"] * (0.1 + 0.04 * turn), thumb["y"] + thumb["height"] / 2
    )


def _controls(browser: Browser, *files: Path) -> Iterator[tuple[str, float, float]]:
    """The bare page is timed again after each control, since a shared machine's speed drifts."""
    for file, size in zip(files, ("20,000", "1,078,800"), strict=True):
        with serving(BARE) as baseline, serving() as server:
            bare, page = (visit(browser, each.url, height=1400) for each in (baseline, server))
            upload(page, "Upload a table", file)
            expect(lead(page)).to_contain_text("price")
            for name, seconds in _app_controls(page):
                yield f"{name}, {size} rows", seconds, redraw_seconds(bare, "", slide(bare))
            print_row([f"Stop answers, {size} rows", f"{_stop_seconds(page) * 1e3:,.0f} ms"])
            page.close()
            bare.close()


def _app_controls(page: Page) -> Iterator[tuple[str, float]]:
    def choose_column(turn: int) -> None:
        page.get_by_role("radio", name=["depth", "table"][turn % 2], exact=True).click()

    def type_carat(turn: int) -> None:
        page.get_by_label("carat", exact=True).fill(f"1.{turn}")
        page.keyboard.press("Enter")

    go_to(page, "Network")
    press(page, "Train")
    yield "dependence", redraw_seconds(page, ".st-key-chart-dependence", choose_column)
    go_to(page, "Paths")
    yield "λ slider", redraw_seconds(page, ".st-key-chart-paths", slide(page))
    go_to(page, "Compare")
    toggle = page.get_by_text("Standardised", exact=True)
    yield "coefficients", redraw_seconds(page, ".st-key-chart-coefficients", lambda _: toggle.click())
    go_to(page, "Predict")
    open_tab(page, "What if")
    yield "what if", redraw_seconds(page, ".st-key-chart-shares", type_carat)


def _stop_seconds(page: Page) -> float:
    go_to(page, "Network")
    times = []
    for _ in range(3):
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_role("button", name="Continue")).to_have_count(0)
        page.get_by_text("Error while training").wait_for()
        page.get_by_role("button", name="Stop").click()
        times.append(page.evaluate(UNTIL_STOPPING) / 1000)
        settle(page)
    return median(times)


def _cold_starts(browser: Browser, folder: Path) -> Iterator[tuple[str, float, float]]:
    def seconds(script: Path, **environment: str) -> float:
        shutil.rmtree(folder / "cache", ignore_errors=True)
        started = perf_counter()
        with serving(script, **environment) as server:
            page = visit(browser, server.url)
            page.wait_for_selector(CHART, state="attached")
            elapsed = perf_counter() - started
            page.close()
        return elapsed

    empty = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    bare, cached, uncached = map(
        median, zip(*((seconds(BARE), seconds(APP), seconds(APP, **empty)) for _ in range(3)), strict=True)
    )
    yield "kernels cached", cached, bare
    yield "empty Numba cache", uncached, bare


def _upload_times(browser: Browser, script: Path, file: Path) -> Iterator[float]:
    with serving(script) as server:
        for _ in range(3):
            page = visit(browser, server.url)
            page.get_by_test_id("stFileUploader").wait_for()
            if script == APP:
                settle(page)
            page.wait_for_timeout(2000)
            started = perf_counter()
            upload(page, "Upload a table", file)
            page.locator(".js-plotly-plot").get_by_text("Actual price").wait_for(timeout=600_000)
            yield perf_counter() - started
            page.close()


def _report(title: str, baseline: str, rows) -> None:
    print(f"\n{title} (medians; a lower ratio is better)")
    print_row(["", "sgdlab", baseline, "ratio"])
    for case, ours, theirs in rows:
        print_row([case, f"{ours * 1e3:,.0f} ms", f"{theirs * 1e3:,.0f} ms", f"{ours / theirs:.2f}"])
