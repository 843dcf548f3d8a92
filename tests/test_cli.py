import io
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from python_calamine import CalamineWorkbook

import sgdlab
from sgdlab.cli import MODELS, main
from sgdlab.models.model import KINDS

NOTES = ["=1+1", "@a", "-A1", "ok", "007"]


@pytest.fixture
def folder(houses, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    houses.to_csv("houses.csv", index=False)
    houses.head(5).drop(columns="price").assign(note=NOTES, debt=-3.5).to_csv("new.csv", index=False)
    return tmp_path


def test_it_offers_every_kind_of_model():
    assert tuple(KINDS) == MODELS


def test_fit_prints_the_scores_and_coefficients_that_python_gives(folder, houses, capsys):
    assert main(["fit", "houses.csv", "--target", "PRICE", "--model", "ols", "--ignore", "sold"]) == 0
    printed, model = capsys.readouterr().out, sgdlab.fit(houses.drop(columns="sold"), "price", "ols")
    assert f"{model.scores['test'].rmse:.6g}" in printed
    assert f"{model.coefficients['area']:.6g}  area" in printed
    assert "sold" not in printed


@pytest.mark.parametrize("kind", ["lasso", "network"])
def test_predict_writes_the_saved_models_predictions(folder, houses, kind):
    assert main(["fit", "houses.csv", "--target", "price", "--model", kind, "--save", "model.json"]) == 0
    assert main(["predict", "model.json", "new.csv", "-o", "out.csv", "--level", "0.8"]) == 0
    written, model = pd.read_csv("out.csv"), sgdlab.load("model.json")
    assert_array_equal(written["predicted price"], model.predict(houses.head(5)))
    assert_array_equal(written["upper 80%"], model.predict_interval(houses.head(5), 0.8)[1])


def test_text_stays_text_in_spreadsheets(folder):
    main(["fit", "houses.csv", "--target", "price", "--save", "model.json"])
    main(["predict", "model.json", "new.csv", "-o", "out.xlsx"])
    header, *rows = (
        CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [(row[header.index("note")], row[header.index("debt")]) for row in rows] == [
        (note, -3.5) for note in NOTES
    ]
    printed = subprocess.run(
        [sys.executable, "-m", "sgdlab", "predict", "model.json", "new.csv"], capture_output=True, check=True
    )
    table = pd.read_csv(io.BytesIO(printed.stdout))
    assert table["note"].tolist() == ["'=1+1", "'@a", "'-A1", "ok", "007"]
    assert table["debt"].tolist() == [-3.5] * 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "absent.csv", "--target", "price"], "absent.csv"),
        (["fit", "houses.csv", "--target", "prise"], "Is “price” meant"),
        (["fit", "houses.csv", "--target", "city"], "column of numbers"),
        (["fit", "houses.csv", "--target", "price", "--save", "houses.csv"], "also an input"),
        (["fit", "houses.csv", "--target", "price", "--save", "no/folder/model.json"], "Cannot write"),
        (["predict", "houses.csv", "new.csv"], "not an sgdlab model"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(folder, capsys, arguments, cause):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    "arguments", [["fit", "houses.csv"], ["fot"], ["fit", "a", "--target", "b", "--model", "c"]]
)
def test_a_wrong_call_gets_one_line_too(capsys, arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("command", [[], ["fit"], ["predict"]])
def test_help(capsys, command):
    with pytest.raises(SystemExit) as stop:
        main([*command, "--help"])
    assert stop.value.code == 0
    assert capsys.readouterr().out.startswith(" ".join(["usage: sgdlab", *command]))
