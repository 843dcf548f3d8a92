import os

import pytest

from benchmarks.browser import CHROMIUM, chromium, serving, settle, visit


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        reason = "no Chromium on the PATH; install it, or set SGDLAB_BROWSER to a Chromium-based browser"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def server(browser):
    with serving() as running:
        yield running


@pytest.fixture
def arrive(browser, server):
    """Opens a new visitor's tab. The test fails if any tab ends up showing a traceback."""
    pages = []

    def open_tab(path="", **options):
        pages.append(visit(browser, server.url + path, **options))
        settle(pages[-1])
        return pages[-1]

    yield open_tab
    tracebacks = [text for page in pages for text in page.get_by_test_id("stException").all_inner_texts()]
    for page in pages:
        page.close()
    assert tracebacks == []
