"""Markdown, HTML and template syntax in names, values and file names shows as typed and fetches nothing."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import choose, download, go_to, lead, open_tab, press, upload, visit

FEATURES = ["a*b*c", "$x$", "<b>y</b>", "![i](fetched)", "%{y}", "=1+1", "<img src=fetched>"]
LEVELS = ["[l](fetched)", "</script>", "&amp;"]
TARGET = "![t](fetched) <i>t</i> :smile: -> www.a.test :red[r] $t$"
FILE = "![f](fetched) **f** :tada:.csv"
VIEWS = {
    "Compare": ["Coefficients", "Tracks", "Step size", "Errors", "Inference"],
    "Paths": [],
    "Network": ["What it learned", "Errors", "Runs"],
    "Predict": ["New rows", "What if", "Save and share"],
}


def shown(page):
    return page.evaluate("document.body.textContent").replace("\u2060", "")


def assert_inert(page):
    assert page.locator("img, .katex, a[href*=fetched], a[href*='a.test']").count() == 0


@pytest.fixture
def hostile_file(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, len(FEATURES))), columns=FEATURES)
    frame[TARGET] = frame.sum(axis=1) + rng.normal(size=200)
    frame["`k`"] = rng.choice(LEVELS, 200)
    frame[TARGET] += 5 * (frame["`k`"] == "</script>")
    frame.iloc[::9, 3] = np.nan
    frame.to_csv(tmp_path / FILE, index=False)
    return tmp_path / FILE


def test_on_every_page_and_in_every_download(arrive, browser, server, hostile_file, tmp_path):
    page, requests = arrive(), []
    page.on("request", lambda request: requests.append(request.url))
    upload(page, "Upload a table", hostile_file)
    expect(page.get_by_text("200 rows and 9 columns")).to_be_visible()
    choose(page, "Target", TARGET)
    assert TARGET in lead(page).inner_text().replace("\u2060", "")
    assert all(name in shown(page) for name in [FILE, *FEATURES, *LEVELS])
    assert_inert(page)

    for name, tabs in VIEWS.items():
        go_to(page, name)
        if name == "Network":
            press(page, "Train")
        if name == "Predict":
            upload(page, "Upload new rows", hostile_file)
            expect(page.get_by_text("Predicted 200 rows")).to_be_visible()
            table = download(page, "Download CSV", tmp_path)
        assert f"{FILE} · predicting “{TARGET}”" in shown(page)
        in_charts = "".join(page.locator(".stPlotlyChart svg").all_text_contents())
        assert name == "Predict" or all(feature in in_charts for feature in ("<b>y</b>", "%{y}", "$x$"))
        for tab in tabs:
            open_tab(page, tab)
            assert_inert(page)
            if tab == "What if":
                assert set(FEATURES) <= set(page.get_by_test_id("stWidgetLabel").all_inner_texts())
    report = download(page, "Download report", tmp_path)
    assert [url for url in requests if url.endswith("fetched") or not url.startswith(server.url)] == []
    assert table.name == "f-fetched-f-tada-predictions.csv"
    assert "'=1+1" in pd.read_csv(table).columns

    offline, requests = visit(browser, "about:blank", offline=True), []
    offline.on("request", lambda request: requests.append(request.url))
    offline.goto(report.as_uri())
    expect(offline.locator(".js-plotly-plot .cartesianlayer")).to_have_count(4)
    assert all(name in offline.inner_text("body") for name in [FILE, TARGET, *FEATURES])
    assert requests == [report.as_uri()]
    assert_inert(offline)
    offline.close()
