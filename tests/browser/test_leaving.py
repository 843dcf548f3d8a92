import time

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import go_to, lead, serving, upload, visit


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_closed_tab_ends_its_training_and_frees_its_data(browser, tmp_path):
    rng = np.random.default_rng(0)
    # Ninety-nine features of 200,000 training rows: a matrix of 150 MB.
    frame = pd.DataFrame({"shop": rng.integers(100, size=250_000).astype(str), "sales": rng.random(250_000)})
    frame.assign(shop="s" + frame["shop"]).to_csv(tmp_path / "sales.csv", index=False)

    with serving(flags=["--server.disconnectedSessionTTL=5"]) as server:
        page = visit(browser, server.url)
        upload(page, "Upload a table", tmp_path / "sales.csv")
        expect(lead(page)).to_contain_text("sales")
        go_to(page, "Network")
        page.get_by_role("button", name="Training settings").click()
        page.get_by_label("Epochs", exact=True).fill("100000")
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_text("Error while training")).to_be_visible()
        held = server.process.memory_info().rss
        assert server.process.cpu_percent(1) > 10

        page.close()
        eventually(lambda: server.process.cpu_percent(1) < 5)
        eventually(lambda: server.process.memory_info().rss < held - 100 * 2**20)
