"""A table made ready to fit. Pages, the command line and `sgdlab.fit` all start here."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sgdlab.errors import InputError
from sgdlab.phrases import counted, listing, quoted
from sgdlab.tables.columns import as_numbers, find_columns, is_date
from sgdlab.tables.encoders import CategoryEncoder, DateEncoder, Encoder, NumberEncoder
from sgdlab.tables.preparation import Preparation
from sgdlab.tables.roles import Guess, guess_roles
from sgdlab.tables.setup import Setup
from sgdlab.tables.splits import Split, split_rows
from sgdlab.tables.target import Target
from sgdlab.training.folds import Folds

FEWEST_ROWS = 4
MOST_JUDGED_ROWS = 80_000


@dataclass(eq=False)
class Dataset:
    frame: pd.DataFrame
    setup: Setup
    split: Split
    roles: dict[str, Guess]
    preparation: Preparation
    target: Target
    actual: np.ndarray  # the target in its own units for every row of the frame, NaN where missing
    y: np.ndarray  # the training rows' target, on the scale that is fitted

    @cached_property
    def X(self) -> np.ndarray:
        """The training rows' features."""
        return self.preparation.matrix(self.preparation.values(self.frame, self.split.train))

    def forget_matrix(self) -> None:
        """Free X until it is next needed."""
        vars(self).pop("X", None)

    @property
    def feature_names(self) -> list[str]:
        return self.preparation.feature_names

    @property
    def folds(self) -> Folds:
        return self.split.folds

    @cached_property
    def judged(self) -> np.ndarray:
        """Positions among the training rows on which models are compared: all, or a huge table's last folds."""
        folds = math.ceil(self.folds.count * MOST_JUDGED_ROWS / len(self.y))
        return np.flatnonzero(self.folds.ids >= self.folds.count - folds)

    @property
    def unlabelled_rows(self) -> np.ndarray:
        return np.flatnonzero(np.isnan(self.actual))

    @property
    def notes(self) -> list[str]:
        """What became of the rows and columns, in sentences."""
        train, test = len(self.split.train), len(self.split.test)
        notes = [
            f"{counted(train, 'training row')} and {counted(test, 'test row')}; "
            f"{counted(len(self.preparation.encoders), 'column')} make {counted(len(self.feature_names), 'feature')}."
        ]
        if unlabelled := len(self.frame) - train - test:
            notes.append(
                f"Left out {counted(unlabelled, 'row')} with no value for {quoted(self.target.name)}."
            )
        ignored: dict[str, list[str]] = {}
        for name, guess in self.roles.items():
            if guess.role == "ignored":
                ignored.setdefault(guess.reason, []).append(name)
        return notes + [f"Ignored {listing(names)}: {reason}." for reason, names in ignored.items()]


def prepare(frame: pd.DataFrame, target: str, **choices: Any) -> Dataset:
    """Split the rows, then learn roles, fills and encodings from the training rows alone.

    `choices` are the fields of `Setup`.
    """
    return prepare_setup(frame, Setup(str(target), **choices))


def prepare_setup(frame: pd.DataFrame, setup: Setup) -> Dataset:
    find_columns(frame, [setup.target])
    frame = frame.rename(columns=str).infer_objects()
    setup = _respelt(setup, frame)
    actual = _target_values(frame[setup.target], setup)
    split = split_rows(frame, np.flatnonzero(~np.isnan(actual)), setup)
    if len(split.train) < FEWEST_ROWS - 1:
        raise InputError(f"The split leaves {counted(len(split.train), 'row')} to train on. Test on fewer.")
    code = setup.missing_codes.get(setup.target)
    target = Target.learn(setup.target, actual[split.train], setup.log_target, code)
    y = target.to_fitted(actual[split.train])
    roles = _roles(frame, split.train, setup)

    encoders, values = [], []
    for name, guess in roles.items():
        if guess.role != "ignored":
            column = frame[name].take(split.train)
            encoder = _learn_encoder(column, guess.role, y, setup)
            if encoder.feature_names:
                encoders.append(encoder)
                values.append(encoder.values(column))
            else:
                roles[name] = Guess("ignored", "the same in nearly every training row")
    if not encoders:
        reasons = "".join(f" {quoted(name)} is {guess.reason}." for name, guess in list(roles.items())[:4])
        raise InputError(
            f"No column is left to predict {quoted(target.name)} from.{reasons} "
            "Add a column, or give one of them a role."
        )
    preparation = Preparation.learn(encoders, values, y, setup.squares, setup.interactions)
    dataset = Dataset(frame, setup, split, roles, preparation, target, actual, y)
    dataset.X = preparation.matrix(values)
    return dataset


def _respelt(setup: Setup, frame: pd.DataFrame) -> Setup:
    """The setup with each column named as the frame spells it."""
    find_columns(frame, frame.columns)  # refuses repeated names

    def respell(by_column: Any) -> dict[str, Any]:
        return dict(zip(find_columns(frame, map(str, by_column)), by_column.values(), strict=True))

    return replace(
        setup,
        target=find_columns(frame, [setup.target])[0],
        split_column=setup.split_column and find_columns(frame, [setup.split_column])[0],
        roles=respell(setup.roles),
        baselines=respell(setup.baselines),
        missing_codes=respell(setup.missing_codes),
    )


def _target_values(column: pd.Series, setup: Setup) -> np.ndarray:
    try:
        if is_date(column):
            raise InputError(f"{quoted(column.name)} holds dates.")
        actual = as_numbers(column, setup.missing_codes.get(setup.target))
    except InputError as error:
        raise InputError(f"The target must be a column of numbers. {error} Choose another.") from error
    if (usable := int((~np.isnan(actual)).sum())) < FEWEST_ROWS:
        raise InputError(
            f"{quoted(column.name)} has a value in {counted(usable, 'row')}, and fitting needs at least "
            f"{FEWEST_ROWS}. Add rows or choose another target."
        )
    return actual


def _roles(frame: pd.DataFrame, train: np.ndarray, setup: Setup) -> dict[str, Guess]:
    roles = guess_roles(frame, train, skip=[setup.target])
    if setup.split in ("group", "column") and setup.split_column in roles:
        roles[setup.split_column] = Guess("ignored", "used to split the rows")
    for name, role in setup.roles.items():
        if name in roles and role != roles[name].role:
            roles[name] = Guess(role, "your choice")
    return roles


def _learn_encoder(column: pd.Series, role: str, y: np.ndarray, setup: Setup) -> Encoder:
    name = str(column.name)
    if role == "number":
        return NumberEncoder.learn(column, y, setup.missing_codes.get(name))
    if role == "date":
        return DateEncoder.learn(column)
    return CategoryEncoder.learn(column, setup.baselines.get(name))
