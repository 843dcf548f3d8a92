import io

import pandas as pd
import pytest

import sgdlab
from sgdlab.phrases import number
from sgdlab.tables.samples import SAMPLES


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_sample_opens_with_a_fit_and_says_where_it_is_from(start_app, sample):
    app = start_app(sample=sample)
    model = sgdlab.fit(sgdlab.load_sample(sample), SAMPLES[sample].target)
    assert f"(RMSE) of {number(model.scores['test'].rmse)} " in app.lead
    assert any("Generated data" in text or "icence" in text for text in app.messages("caption"))


def test_an_upload_is_fitted_with_no_further_choice(houses_app):
    assert houses_app.widget("selectbox", "Target").value == "price"
    assert "variation in “price”" in houses_app.lead
    assert not houses_app.query_params


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "not a table"),
        (b"x,y\n1,2\n3,4\n", "2 rows"),
        (b"a,b\n" + b"u,v\nw,x\n" * 5, "no column of numbers"),
    ],
)
def test_an_unusable_file_is_explained_and_the_table_stays(houses_app, contents, cause):
    lead = houses_app.lead
    houses_app.upload("Upload a table", "bad.csv", contents)
    (message,) = houses_app.messages("error")
    assert "bad.csv" in message
    assert cause in message
    assert (houses_app.workspace.name, houses_app.lead) == ("houses.csv", lead)


@pytest.mark.parametrize(
    ("kind", "label", "value"),
    [
        ("selectbox", "Target", "area"),
        ("slider", "Share of rows to test on", 30),
        ("selectbox", "Or try a sample", "diabetes"),
    ],
)
def test_no_result_outlives_its_setup(houses_app, kind, label, value):
    houses_app.open("network", net_epochs=3).click("Train").open("predict")
    assert len(houses_app.dataframe[0].value) == 3
    houses_app.open("data").set(kind, label, value)
    assert "Press Train" in houses_app.open("network").lead
    assert "the only model so far" in houses_app.open("predict").lead


def test_an_unusable_setup_is_explained_on_every_page_and_can_be_undone(app):
    app.set("selectbox", "Test on", "group")
    for page in ("compare", "paths", "network", "predict", "data"):
        assert "needs a column" in app.open(page).messages("error")[0]
    assert not app.set("selectbox", "Split column", "island").error


def test_a_caution_is_answered_in_one_click(app, houses):
    app.upload("Upload a table", "leak.csv", houses.assign(tax=houses["price"] / 4))
    assert "“tax”" in app.messages("warning")[0]
    assert "“tax”" in app.open("predict").messages("warning")[0]
    app.click("Leave out")
    assert "tax" not in app.results.dataset.feature_names
    assert not app.warning


def test_a_baseline_can_be_chosen(houses_app):
    houses_app.set("selectbox", "Baseline", "Tromsø")
    assert {"city = Oslo", "city = Bergen"} <= set(houses_app.results.dataset.feature_names)


def test_reading_decisions_can_be_overruled(app):
    rows = "".join(f'0{i}/04/2021,"{i},234",{i * i}\n' for i in range(1, 10))
    app.upload("Upload a table", "odd.csv", f"day,amount,y\n{rows}".encode())
    assert "two ways" in app.messages("warning")[0]
    assert app.workspace.frame["amount"][0] == 1234
    app.set("selectbox", "Column", "amount").set("selectbox", "Written like", ",")
    app.set("selectbox", "Column", "day").set("selectbox", "Order", True)
    assert app.workspace.frame.loc[1, ["day", "amount"]].tolist() == [pd.Timestamp("2021-04-02"), 2.234]


def test_a_sheet_can_be_chosen(app, houses):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook, engine="xlsxwriter") as writer:
        houses.to_excel(writer, sheet_name="All", index=False)
        houses.head(50).to_excel(writer, sheet_name="Few", index=False)
    app.upload("Upload a table", "houses.xlsx", workbook.getvalue()).set("selectbox", "Sheet", "Few")
    assert len(app.workspace.frame) == 50


def test_a_link_repeats_the_setup(app, start_app):
    app.set("selectbox", "Or try a sample", "diabetes").set("selectbox", "Target", "bmi")
    app.set("toggle", "Log target", True).set("slider", "Share of rows to test on", 35)
    again = start_app(**app.query_params)
    assert (again.workspace.setup, again.lead) == (app.workspace.setup, app.lead)


@pytest.mark.parametrize("link", [{"target": "nope"}, {"roles": "[1"}, {"test_size": "7"}, {"seed": '"a"'}])
def test_a_broken_link_falls_back_to_the_defaults(start_app, link):
    app = start_app(**link)
    assert app.workspace.setup.changes() == {}
    assert "not valid" in app.toast[0].value
