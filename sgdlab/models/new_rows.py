"""Predicting a file of new rows: they come back whole, with a prediction, an interval and flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.models.model import Model
from sgdlab.models.scores import Scores, score
from sgdlab.phrases import counted, number, percent, quoted
from sgdlab.tables.columns import MISSING, as_numbers, find_columns, fold
from sgdlab.tables.encoders import CategoryEncoder, Encoder
from sgdlab.tables.reading import ColumnFormat, ReadOptions, Table, read_cells, read_table
from sgdlab.tables.writing import write_csv, write_xlsx

READ_AS: dict[str, Any] = {"number": "number", "date": "date", "category": "text"}
FLAGS_PER_ROW = 4
ADDED_COLUMNS = 4


@dataclass(frozen=True)
class Predictions:
    table: pd.DataFrame  # the rows, then the prediction, the interval's bounds and the flags
    level: float
    flagged: int
    scores: Scores | None  # if the rows hold the target
    coverage: float | None
    notes: list[str] = field(default_factory=list)  # on how their file was read
    formats: Mapping[str, ColumnFormat] = field(default_factory=dict)

    def write_csv(self, file: BinaryIO) -> None:
        write_csv(self.table, file)

    def write_xlsx(self, file: BinaryIO) -> None:
        write_xlsx(self.table, file, self.formats)

    @property
    def falls_short(self) -> bool:
        """The intervals hold clearly fewer of the known values than they promise."""
        if self.scores is None or self.coverage is None:
            return False
        return (
            self.coverage < self.level - 0.02 - 3 * (self.level * (1 - self.level) / self.scores.rows) ** 0.5
        )

    @property
    def summary(self) -> str:
        text = f"Predicted {counted(len(self.table), 'row')}; {self.flagged:,} flagged for care."
        if self.scores is None or self.coverage is None:
            return text
        r_squared = "" if self.scores.r_squared is None else f", R² {self.scores.r_squared:.3f}"
        return (
            f"{text} On the {self.scores.rows:,} with a known value: RMSE {number(self.scores.rmse)}, MAE "
            f"{number(self.scores.mae)}{r_squared}, and {percent(self.coverage)} fall within their "
            f"{percent(self.level)} interval."
        ) + " These rows differ from the training rows, so trust the predictions less." * self.falls_short


def predict_file(
    model: Model, source: Any, level: float | None = None, options: ReadOptions | None = None
) -> Predictions:
    table = _read_new_rows(model, source, options)
    predictions = replace(
        predict_rows(model, table.frame, level), notes=table.notes, formats=table.options.columns
    )
    added, options = predictions.table.iloc[:, -ADDED_COLUMNS:].copy(), table.options
    # The typed columns make room for the same cells as they were written.
    predictions = replace(predictions, table=added)
    del table
    return replace(predictions, table=pd.concat([read_cells(source, options), added], axis=1))


def _read_new_rows(model: Model, source: Any, options: ReadOptions | None) -> Table:
    """Read each of the model's columns as what it was in training, however it looks in this file."""
    formats = {
        encoder.name: ColumnFormat(kind=READ_AS[encoder.role]) for encoder in model.preparation.encoders
    }
    options = replace(options or ReadOptions(), columns=formats)
    table = read_table(source, options)
    undecided = set(map(fold, table.ambiguous))
    if habits := {name: habit for name, habit in model.formats.items() if fold(name) in undecided}:
        table = read_table(source, replace(options, columns=formats | habits))
    return table


def with_formats(model: Model, options: ReadOptions) -> Model:
    """The model, remembering how its training file spelt numbers and dates."""
    used = {*model.preparation.column_names, model.target.name}
    formats = {
        name: habit
        for name, habit in options.columns.items()
        if name in used and (habit.decimal is not None or habit.day_first is not None)
    }
    return replace(model, formats=formats)


def predict_rows(model: Model, frame: pd.DataFrame, level: float | None = None) -> Predictions:
    """The default level is 90%, or the highest that a model of very few rows supports."""
    level = min(0.9, model.calibration.highest_level) if level is None else level
    values = model.preparation.values(frame)
    predicted, lower, upper = model.predict_values_with_interval(values, level)
    flags = _flags(model.preparation.encoders, values)
    share = percent(level)
    columns = {f"predicted {model.target.name}": predicted, f"lower {share}": lower, f"upper {share}": upper}
    actual = _known_target(model, frame)
    scores = score(actual, predicted)
    coverage = None if scores is None else float(((lower <= actual) & (actual <= upper)).sum() / scores.rows)
    table = frame.reset_index(drop=True)
    for name, column in {**columns, "flags": flags}.items():
        while name in table.columns:  # never in place of one of the user's own
            name += " (new)"
        table[name] = column
    return Predictions(table, level, int((flags != "").sum()), scores, coverage)


def _known_target(model: Model, frame: pd.DataFrame) -> np.ndarray:
    try:
        return as_numbers(frame[find_columns(frame, [model.target.name])[0]], model.target.missing_code)
    except InputError:  # new rows need not have it
        return np.full(len(frame), np.nan)


def _flags(encoders: list[Encoder], values: list[np.ndarray]) -> pd.Categorical:
    """Each row's reasons for care. Few combinations occur, so each is put into words only once."""
    codes, combinations = np.zeros(len(values[0]), np.int64), [[]]  # type: ignore[var-annotated]
    for encoder, column in zip(encoders, values, strict=True):
        for problem, rows in _problems(encoder, column).items():
            before, position = np.unique(codes[rows], return_inverse=True)
            codes[rows] = len(combinations) + position
            flag = f"{quoted(encoder.name, 40)} {problem}"
            combinations += [[*combinations[code], flag][: FLAGS_PER_ROW + 1] for code in before]
    texts = [
        "; ".join(flags[:FLAGS_PER_ROW] + ["and more"] * (len(flags) > FLAGS_PER_ROW))
        for flags in combinations
    ]
    merged, distinct = pd.factorize(pd.Series(texts, dtype="str"))
    return pd.Categorical.from_codes(merged[codes], distinct)


def _problems(encoder: Encoder, values: np.ndarray) -> dict[str, np.ndarray]:
    if not isinstance(encoder, CategoryEncoder):
        outside = (values < encoder.low) | (values > encoder.high)
        return {"is missing": np.isnan(values), "is outside the training range": outside}
    if MISSING in encoder.levels:
        missing = values == encoder.levels.index(MISSING)
        return {"is missing": missing, "is an unseen or rare category": values == len(encoder.levels)}
    return {"is an unseen, rare or missing category": values == len(encoder.levels)}
