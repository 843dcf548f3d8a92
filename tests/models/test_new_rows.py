import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sgdlab
from sgdlab.models.new_rows import predict_file, predict_rows, with_formats
from sgdlab.tables.reading.text import blocks, parsing


@pytest.fixture
def model(houses):
    return sgdlab.fit(houses, "price", test_size=0)


def test_a_file_saved_another_way_gives_the_same_predictions(houses, model):
    other = houses[["sold", "city", "age", "area"]].rename(columns=str.upper).assign(extra="x")
    other["CITY"] = other["CITY"].str.lower()
    file = other.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False).encode("cp1252")
    assert_array_equal(predict_file(model, file).table["predicted price"], model.predict(houses))


def test_a_category_that_now_looks_numeric_gives_the_same_predictions():
    frame = pd.DataFrame({"grade": ["01", "02", "X"] * 20, "y": [1.0, 5.0, 9.0] * 20})
    model = sgdlab.fit(frame, "y", "ols")
    assert predict_file(model, b"grade,n\n02,a\n01,b\n").table["predicted y"].tolist() == pytest.approx(
        [5, 1]
    )
    assert model.predict(pd.DataFrame({"grade": [2.0, 1.0]})) == pytest.approx([5, 1])


def test_ambiguous_dates_are_read_as_in_the_training_file(houses):
    table = sgdlab.read_table(houses.to_csv(date_format="%d/%m/%Y", index=False).encode())
    model = with_formats(sgdlab.fit(table.frame, "price"), table.options)
    row = houses.iloc[:1].assign(sold=pd.Timestamp("2022-04-03"))
    for spelling in ("%d/%m/%Y", "%Y-%m-%d"):
        predictions = predict_file(model, row.to_csv(date_format=spelling, index=False).encode())
        assert_array_equal(predictions.table["predicted price"], model.predict(row))


def test_a_missing_feature_is_named(houses, model):
    with pytest.raises(sgdlab.InputError, match="no column “city”"):
        model.predict(houses.drop(columns="city"))


def test_text_in_a_number_column_of_a_frame_is_refused(houses, model):
    with pytest.raises(sgdlab.InputError, match="“area” should hold numbers, but holds “1,200”"):
        model.predict(houses.assign(area="1,200"))


def test_rows_come_back_whole_in_order_and_flagged(model):
    file = (
        "ref,area,age,city,sold,flags\n"
        "007,100.50,10,Oslo,2022-01-01,mine\n"
        "008,100,<5,Atlantis,2022-01-01,\n"
        "009,9000,10,Oslo,2022-01-01,\n"
    )
    predictions = predict_file(model, file.encode())
    table = predictions.table
    assert table.iloc[:, :6].to_csv(index=False, lineterminator="\n") == file
    assert list(table.columns[6:]) == ["predicted price", "lower 90%", "upper 90%", "flags (new)"]
    assert table["flags (new)"].tolist() == [
        "",
        "“age” is missing; “city” is an unseen, rare or missing category",
        "“area” is outside the training range",
    ]
    assert predictions.flagged == 2
    assert predictions.scores is None
    assert (table["lower 90%"] < table["predicted price"]).all()


def test_rows_that_hold_the_target_are_scored(houses, model):
    houses.loc[:99, "price"] = np.nan
    predictions = predict_rows(model, houses)
    errors = (houses["price"] - model.predict(houses))[100:]
    assert (predictions.scores.rows, predictions.scores.rmse) == pytest.approx(
        (300, np.sqrt((errors**2).mean()))
    )
    assert 0.85 < predictions.coverage < 0.96
    assert list(houses.columns) == ["area", "age", "city", "sold", "price"]


def test_a_rows_prediction_does_not_depend_on_its_neighbours(houses, model):
    assert_array_equal(model.predict(houses)[37:40], model.predict(houses[37:40]))
    assert model.predict(houses[:0]).shape == (0,)


def test_a_large_file_comes_back_as_a_small_one_does(houses, model, monkeypatch):
    notes = np.resize(["=1+1", "007", " a ", "", "NA", "-3"], len(houses))
    file = houses.assign(note=notes, blank=None).to_csv(index=False).encode()

    def written():
        predictions, text, book = predict_file(model, file), io.BytesIO(), io.BytesIO()
        predictions.write_csv(text)
        predictions.write_xlsx(book)
        return text.getvalue(), pd.read_excel(book, engine="calamine", dtype=object)

    small = written()
    monkeypatch.setattr(parsing, "LARGE", 0)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 0)
    large = written()
    assert large[0] == small[0]
    pd.testing.assert_frame_equal(large[1], small[1])
