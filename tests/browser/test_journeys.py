import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from playwright.sync_api import expect

import sgdlab
from benchmarks.browser import choose, download, go_to, lead, open_tab, press, serving, settle, upload, visit
from sgdlab.phrases import number


def test_california_goes_from_upload_to_downloaded_predictions(arrive, reference_data, tmp_path):
    file, page = reference_data / "tables" / "california_housing.csv", arrive()
    upload(page, "Upload a table", file)
    expect(lead(page)).to_contain_text("variation in “median_house_value”")

    go_to(page, "Compare")
    expect(lead(page)).to_contain_text("Self-tuning SGD reached the exact fit")
    go_to(page, "Paths")
    expect(lead(page)).to_contain_text("validation RMSE")
    go_to(page, "Network")
    press(page, "Train")
    expect(lead(page)).to_contain_text("The network is better than the linear model")

    go_to(page, "Predict")
    expect(lead(page)).to_contain_text("Network 1 (64×32) validates best")
    upload(page, "Upload new rows", file)
    expect(page.get_by_text("Predicted 20,640 rows")).to_be_visible()
    predictions = pd.read_csv(download(page, "Download CSV", tmp_path))
    assert len(sgdlab.read_table(download(page, "Download .xlsx", tmp_path)).frame) == 20_640
    open_tab(page, "Save and share")
    model = sgdlab.load(download(page, "Download model", tmp_path))
    assert_array_equal(
        predictions["predicted median_house_value"], model.predict(sgdlab.read_table(file).frame)
    )

    go_to(page, "Network")
    expect(lead(page)).to_contain_text("The network is better")
    go_to(page, "Data")
    expect(page.get_by_role("heading", name="california_housing.csv")).to_be_visible()


@pytest.mark.parametrize(("path", "title"), [("compare", "SGD against"), ("predict", "Pick a model")])
def test_a_deep_link_works_on_a_cold_server(browser, path, title):
    with serving() as cold:
        page = visit(browser, f"{cold.url}/{path}?sample=diabetes&target=bmi")
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        expect(page.get_by_text("Diabetes · predicting “bmi”")).to_be_visible()
        expect(page.get_by_test_id("stTopNavLink")).to_have_count(5)
        expect(page.get_by_test_id("stSidebar")).to_have_count(0)
        page.close()


def test_a_link_repeats_an_analysis(arrive):
    page = arrive()
    choose(page, "Or try a sample", "Diabetes")
    choose(page, "Target", "bmi")
    go_to(page, "Paths")
    page.get_by_role("radio", name="Lasso").click()
    expect(lead(page)).to_contain_text("keeps")
    settle(page)
    for _ in range(7):
        page.get_by_role("slider").press("ArrowLeft")
    page.wait_for_url("**lambda=**")
    settle(page)
    readout = page.get_by_text("features in use").inner_text()

    other = arrive("/" + page.url.split("/", 3)[3])
    assert lead(other).inner_text() == lead(page).inner_text()
    assert other.get_by_text("features in use").inner_text() == readout
    go_to(page, "Data")
    go_to(page, "Paths")
    assert page.get_by_text("features in use").inner_text() == readout


def test_training_is_live_survives_a_page_switch_and_stops_and_continues(arrive):
    page = arrive("/network?sample=surface&net_epochs=100000")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("The fit over the data")).to_be_visible()
    go_to(page, "Data")
    go_to(page, "Network", wait=False)
    expect(page.get_by_text("Error while training")).to_be_visible()
    for _ in range(2):
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Stopped early, keeping the best weights")).to_be_visible()
        expect(lead(page)).to_contain_text("The network is")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_text("Stopped early")).to_have_count(0)


def test_a_role_is_changed_in_the_table_of_columns(arrive):
    page = arrive(height=1800)
    editor = page.get_by_test_id("stDataFrame").nth(1)
    editor.click(position={"x": 30, "y": 52})
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key, delay=200)
    page.get_by_role("option", name="ignored").click()
    expect(page.get_by_text("Ignored “species”: your choice")).to_be_visible()


def test_visitors_see_only_their_own_data(arrive, tmp_path):
    """The two files share a name and a shape, and differ in one cell."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60_000, 2)), columns=["x", "y"]).eval(
        "y = y + x"
    )
    pages, scores = [arrive(), arrive()], []
    for page, value in zip(pages, (0, 3000), strict=True):
        frame.loc[sgdlab.prepare(frame, "y").split.test[77], "y"] = value
        frame.to_csv(tmp_path / "data.csv", index=False)
        upload(page, "Upload a table", tmp_path / "data.csv")
        expect(lead(page)).to_contain_text("12,000 test rows")
        scores.append(number(sgdlab.fit(frame, "y").scores["test"].rmse))
    assert scores[0] != scores[1]
    for page, rmse in zip(pages, scores, strict=True):
        go_to(page, "Predict")
        expect(lead(page)).to_contain_text(f"(RMSE) of {rmse} ")
    expect(lead(arrive())).to_contain_text("body_mass_g")


def test_visitors_download_only_their_own_rows(arrive, tmp_path):
    """Two files of over a megabyte, which differ in one letter away from their start, middle and end."""
    rows = sgdlab.load_sample("penguins").sample(20_000, replace=True, random_state=0, ignore_index=True)
    pages = {letter: arrive("/predict") for letter in "ab"}
    for letter, page in pages.items():
        rows.assign(owner=np.where(rows.index == 5000, letter, "x")).to_csv(tmp_path / "new.csv", index=False)
        upload(page, "Upload new rows", tmp_path / "new.csv")
        page.get_by_text("Predicted 20,000 rows").wait_for()
        settle(page)
    for letter, page in pages.items():
        assert pd.read_csv(download(page, "Download CSV", tmp_path))["owner"][5000] == letter
