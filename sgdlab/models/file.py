"""The model file: one JSON document, described in docs/model-format.md.

Every later release must open every released version. To change what is saved, including the fields
of the dataclasses named in `Contents`, raise VERSION and migrate older contents in `from_bytes`.
"""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError
from pydantic_core import PydanticSerializationError

from sgdlab.errors import InputError
from sgdlab.files import Source, read_bytes, replacing
from sgdlab.limits import MAX_COLUMNS, require_memory
from sgdlab.models.intervals import Calibration, ErrorScale
from sgdlab.models.model import LinearWeights, Model, Weights
from sgdlab.models.scores import Scores
from sgdlab.phrases import shortened
from sgdlab.tables.encoders import MAX_LEVELS, CategoryEncoder, DateEncoder, Encoder
from sgdlab.tables.preparation import Preparation
from sgdlab.tables.reading import ColumnFormat
from sgdlab.tables.target import Target

FORMAT = "sgdlab-model"
VERSION = 1
MOST_DAYS = 1.1e8  # from 1970, in microseconds that fit 64 bits


class Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class SavedLinear(Part):
    coef: list[float]
    intercept: float


class SavedNetwork(Part):
    input_mean: list[float]
    input_scale: list[PositiveFloat]
    coefs: list[list[list[float]]]
    intercepts: list[list[float]]
    target_mean: float
    target_scale: float


class SavedScale(Part):
    centres: list[float]
    spreads: list[PositiveFloat]
    weights: list[float]
    intercept: float
    low: float
    high: float


class Contents(Part):
    kind: Literal["ols", "ridge", "lasso", "elastic_net", "sgd", "network"]
    settings: dict[str, bool | int | float | str | None]
    training_rows: int
    scores: dict[Literal["validation", "test"], Scores]
    target: Target
    smearing: PositiveFloat
    columns: list[Annotated[Encoder, Field(discriminator="role")]] = Field(min_length=1)
    formats: dict[str, ColumnFormat]
    means: list[float] = Field(max_length=MAX_COLUMNS)
    products: list[tuple[int, int]] = Field(max_length=2 * MAX_COLUMNS)
    weights: SavedLinear | SavedNetwork
    error_scale: SavedScale
    error_ratios: list[float] = Field(min_length=1)
    guess_errors: list[float]
    target_spread: float


def save(model: Model, path: str | PathLike[str]) -> None:
    with replacing(Path(path)) as file:
        file.write(to_bytes(model))


def load(source: Source) -> Model:
    """Open a saved model from a path, bytes or a binary file. Nothing in the file is executed."""
    return from_bytes(read_bytes(source))


def to_bytes(model: Model) -> bytes:
    contents = Contents.model_validate(
        {
            **{name: getattr(model, name) for name in Contents.model_fields if hasattr(model, name)},
            "columns": model.preparation.encoders,
            "means": model.preparation.means.tolist(),
            "products": model.preparation.products,
            "weights": _as_lists(vars(model.weights)),
            "error_scale": _as_lists(vars(model.calibration.scale)),
            "error_ratios": model.calibration.ratios.tolist(),
            "guess_errors": model.calibration.guess_errors.tolist(),
            "target_spread": model.calibration.target_spread,
        }
    ).model_dump(mode="json")
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(contents), "model": contents}
    return json.dumps(document).encode() + b"\n"


def from_bytes(data: bytes) -> Model:
    require_memory(25 * len(data), "Opening this model file", "Open it on a machine with more memory.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in data[:100]:
            raise _damaged("it is cut short or is no longer valid JSON") from error
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("This is not an sgdlab model file. Choose a .json file that sgdlab saved.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This model file has format version {version}, and this sgdlab reads up to version {VERSION}. "
            "Upgrade sgdlab to open it."
        )
    if version != VERSION:
        raise _damaged("it has no valid format version")
    try:
        contents = Contents.model_validate(document.get("model"))
        contents.model_dump_json(exclude={"weights"})
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the model"
        raise _damaged(f"{shortened(place)} is missing or invalid") from error
    except PydanticSerializationError as error:
        raise _damaged("it holds text that is not valid Unicode") from error
    if document.get("checksum") != checksum(document["model"]):
        raise _damaged("its contents do not match its checksum")
    return _model(contents)


def checksum(contents: Any) -> str:
    """Of the values and not their spelling, so that a reformatted file still opens."""
    every_number_a_float = json.loads(json.dumps(contents), parse_int=float)
    return hashlib.sha256(json.dumps(every_number_a_float, sort_keys=True).encode()).hexdigest()


def _model(saved: Contents) -> Model:
    if any(
        max(abs(e.low), abs(e.high), abs(e.fill)) > MOST_DAYS
        for e in saved.columns
        if isinstance(e, DateEncoder)
    ):
        raise _damaged("a date is out of range")
    preparation = Preparation(saved.columns, np.array(saved.means), saved.products)
    plain = sum(len(encoder.feature_names) for encoder in saved.columns)
    width, scale = plain + len(saved.products), saved.error_scale
    inputs = saved.weights.coef if isinstance(saved.weights, SavedLinear) else saved.weights.input_mean
    categories = [encoder for encoder in saved.columns if isinstance(encoder, CategoryEncoder)]
    if not (
        len(saved.means) == plain
        and "validation" in saved.scores
        and len(inputs) == width
        and len(saved.guess_errors) == len(saved.columns)
        and isinstance(saved.weights, SavedNetwork) == (saved.kind == "network")
        and all(0 <= position < plain for pair in saved.products for position in pair)
        and all(0 < len(encoder.levels) == len(encoder.shares) <= MAX_LEVELS + 1 for encoder in categories)
        and len(scale.centres) in (1, width + 1)
        and len(scale.spreads) == len(scale.centres) == len(scale.weights) - 1
    ):
        raise _damaged("its parts do not fit together")
    calibration = Calibration(
        ErrorScale(**_as_arrays(scale)),
        np.array(saved.error_ratios),
        np.array(saved.guess_errors),
        saved.target_spread,
    )
    return Model(
        saved.kind,
        saved.settings,
        preparation,
        saved.target,
        _weights(saved.weights),
        saved.smearing,
        calibration,
        saved.training_rows,
        {str(rows): scores for rows, scores in saved.scores.items()},
        saved.formats,
    )


def _weights(saved: SavedLinear | SavedNetwork) -> Weights:
    if isinstance(saved, SavedLinear):
        return LinearWeights(**_as_arrays(saved))
    from sgdlab.network.weights import NetworkWeights  # spares linear models the import of Numba

    try:
        return NetworkWeights(**_as_arrays(saved))
    except ValueError as error:
        raise _damaged("its layers do not fit together") from error


def _as_lists(parts: dict[str, Any]) -> dict[str, Any]:
    return {
        name: [layer.tolist() for layer in part] if isinstance(part, tuple) else np.asarray(part).tolist()
        for name, part in parts.items()
    }


def _as_arrays(saved: Part) -> dict[str, Any]:
    """Lists become arrays, and a list of layers a tuple of them."""
    return {
        name: part
        if not isinstance(part, list)
        else tuple(map(np.array, part))
        if name in ("coefs", "intercepts")
        else np.array(part)
        for name, part in saved
    }


def _damaged(how: str) -> InputError:
    return InputError(f"This model file is damaged: {how}. Save the model again, or restore a copy.")
