import copy
import json
import math
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sgdlab
from sgdlab import InputError
from sgdlab.models import file
from sgdlab.models.model import KINDS
from sgdlab.models.new_rows import predict_rows

VERSION_1 = Path(__file__).parent / "version_1"
FUZZ_ROUNDS = int(os.environ.get("SGDLAB_FUZZ_ROUNDS", 500))


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_predicts_the_same_bit_for_bit(houses, tmp_path, kind):
    model = sgdlab.fit(houses, "price", kind, log_target=True, squares=True, missing_codes={"age": 0})
    model.save(tmp_path / "model.json")
    loaded = sgdlab.load(tmp_path / "model.json")
    assert_array_equal(loaded.predict(houses), model.predict(houses))
    assert_array_equal(loaded.predict_interval(houses, 0.8), model.predict_interval(houses, 0.8))
    assert (loaded.scores, loaded.settings) == (model.scores, model.settings)
    assert file.to_bytes(loaded) == file.to_bytes(model)


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_open_whole(kind):
    """These files were saved by the first release and are never regenerated."""
    model, saved = (
        sgdlab.load(VERSION_1 / f"{kind}.json"),
        json.loads((VERSION_1 / f"{kind}.json").read_bytes()),
    )
    rows = sgdlab.read_table(VERSION_1 / "rows.csv").frame
    expected = json.loads((VERSION_1 / "expected.json").read_bytes())[kind]
    assert_allclose([model.predict(rows), *model.predict_interval(rows)], expected, rtol=1e-12)
    assert saved["version"] == 1
    assert json.loads(file.to_bytes(model))["model"] == saved["model"]


@pytest.mark.parametrize("kind", ["ridge", "network"])
def test_the_documented_format_is_enough_to_score_a_model(kind):
    """Follows docs/model-format.md with nothing but the standard library."""
    saved = json.loads((VERSION_1 / f"{kind}.json").read_bytes())["model"]
    rows = sgdlab.read_table(VERSION_1 / "rows.csv").frame.to_dict("records")
    expected = json.loads((VERSION_1 / "expected.json").read_bytes())[kind]
    assert_allclose(np.transpose([score_by_hand(saved, row) for row in rows]), expected, rtol=1e-9)


def score_by_hand(saved, row):
    def dot(left, right):
        return sum(a * b for a, b in zip(left, right, strict=True))

    x, guesses = [], 0
    for column, guess_error in zip(saved["columns"], saved["guess_errors"], strict=True):
        value = row[column["name"]]
        if column["role"] == "number":
            missing = pd.isna(value) or value == column["missing_code"]
            x += [column["fill"] if missing else value] + [missing] * column["indicator"]
            guesses += guess_error * (missing and not column["indicator"])
        elif column["role"] == "date":
            days = column["fill"] if pd.isna(value) else value.timestamp() / 86400
            guesses += guess_error * pd.isna(value)
            x.append((days - column["low"]) / 365.2425)
            for cycle in column["cycles"]:
                angle = 2 * math.pi * days / {"year": 365.2425, "week": 7, "day": 1}[cycle]
                x += [math.sin(angle), math.cos(angle), math.sin(2 * angle), math.cos(2 * angle)]
        else:
            key, levels = (
                "" if pd.isna(value) else value.casefold(),
                [level.casefold() for level in column["levels"]],
            )
            if key in levels or column["pooled"]:
                x += [key == level for level in levels[1:]] + [key not in levels] * column["pooled"]
            else:
                x += column["shares"][1:]
                guesses += guess_error
    x += [(x[i] - saved["means"][i]) * (x[j] - saved["means"][j]) for i, j in saved["products"]]

    weights = saved["weights"]
    if "coef" in weights:
        fitted = dot(x, weights["coef"]) + weights["intercept"]
    else:
        u = [(v - m) / s for v, m, s in zip(x, weights["input_mean"], weights["input_scale"], strict=True)]
        units = [v / math.sqrt(1 + (v / 3) ** 2) for v in u]
        for W, b in zip(weights["coefs"], weights["intercepts"], strict=True):
            sums = [dot(units, [line[j] for line in W]) + b[j] for j in range(len(b))]
            units = [(1 + math.tanh(t / 2)) / 2 for t in sums]
        fitted = weights["target_mean"] + weights["target_scale"] * sums[0]

    scale, ratios = saved["error_scale"], saved["error_ratios"]
    z = [
        min(3, max(-3, (v - c) / s))
        for v, c, s in zip([fitted, *x], scale["centres"], scale["spreads"], strict=False)
    ]
    log_scale = min(
        scale["high"], max(scale["low"], dot([z[0] ** 2, *z], scale["weights"]) + scale["intercept"])
    )
    reach = math.exp(log_scale) * ratios[math.ceil((len(ratios) + 1) * 9 / 10) - 1]
    reach = math.hypot(reach, 1.6448536269514722 * min(saved["target_spread"], guesses))
    shift = saved["target"]["log_shift"]
    if shift is None:
        return fitted, fitted - reach, fitted + reach
    return (
        saved["smearing"] * math.exp(fitted) - shift,
        math.exp(fitted - reach) - shift,
        math.exp(fitted + reach) - shift,
    )


def test_the_file_holds_no_rows(houses):
    houses["owner"] = ["Company"] * 390 + [f"Person {i}" for i in range(10)]
    assert b"Person" not in file.to_bytes(sgdlab.fit(houses, "price"))
    sizes = [
        len(file.to_bytes(sgdlab.fit(pd.concat([houses[:390]] * copies), "price"))) for copies in (5, 50)
    ]
    assert sizes[1] < 1.1 * sizes[0]


def test_a_reformatted_file_still_opens():
    document = json.loads(
        (VERSION_1 / "ridge.json").read_bytes(),
        parse_float=lambda t: int(float(t)) if t.endswith(".0") else float(t),
    )
    assert sgdlab.load(json.dumps(document, indent=2, sort_keys=True).encode("utf-8-sig")).kind == "ridge"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "damaged: it is cut short"),
        (lambda data: data.replace(b'"version": 1', b'"version": 2'), "format version 2.*Upgrade"),
        (lambda data: data.replace(b'"coef": [', b'"coef": [1, '), "checksum"),
        (lambda data: data.replace(b'"smearing"', b'"smear"'), "smearing is missing"),
        (lambda data: pickle.dumps({"a": 1}), "not an sgdlab model"),
        (lambda data: b'{"a": 1}', "not an sgdlab model"),
        (lambda data: b"[" * 100_000, "not an sgdlab model"),
        (lambda data: b"", "empty"),
    ],
)
def test_a_damaged_foreign_or_newer_file_gets_a_clear_error(damage, cause):
    with pytest.raises(InputError, match=cause):
        sgdlab.load(damage((VERSION_1 / "ridge.json").read_bytes()))


def mutated(document, rng):
    """One value changed, with the checksum made to match, so that the checks behind it are reached."""
    document = copy.deepcopy(document)
    holder, key = document, "model"
    while (
        isinstance(holder[key], dict | list) and holder[key] and (holder is document or rng.random() < 0.85)
    ):
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = rng.choice(
        [None, True, -1, 0, 1e308, 10**400, math.nan, "", "date", "\ud800", [], [[]], [1], {}]
    )
    if rng.random() < 0.2:
        del holder[key]
    return json.dumps(document | {"checksum": file.checksum(document["model"])}).encode()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["ridge", "network"])
def test_fuzzed_files_give_a_model_or_an_input_error(kind):
    document, rng = json.loads((VERSION_1 / f"{kind}.json").read_bytes()), random.Random(0)
    rows, refused = sgdlab.read_table(VERSION_1 / "rows.csv").frame, 0
    for _ in range(FUZZ_ROUNDS):
        try:
            assert len(predict_rows(sgdlab.load(mutated(document, rng)), rows).table) == len(rows)
        except InputError:
            refused += 1
    assert FUZZ_ROUNDS / 2 < refused < FUZZ_ROUNDS


def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    model, path = sgdlab.load(VERSION_1 / "ridge.json"), tmp_path / "model.json"
    path.write_text("old")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        model.save(path)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]
