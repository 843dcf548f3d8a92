"""One visitor's table, choices and results, which all pages share."""

from dataclasses import replace
from typing import Any

import pandas as pd

from sgdlab.app.memory import Upload, in_turn
from sgdlab.app.results import Results
from sgdlab.errors import InputError
from sgdlab.exports.snippets import Snippets
from sgdlab.models.model import Model
from sgdlab.phrases import counted
from sgdlab.tables.dataset import FEWEST_ROWS
from sgdlab.tables.reading import ReadOptions, Table, read_table
from sgdlab.tables.roles import propose_target
from sgdlab.tables.samples import SAMPLES, load_sample
from sgdlab.tables.setup import Setup

DEFAULT_SAMPLE = "penguins"


class Workspace:
    def __init__(self) -> None:
        self.sample: str | None = None
        self.upload: Upload | None = None  # kept so that a reading decision can be overruled
        self.table: Table | None = None
        self.overruled = ReadOptions()
        self.frame = pd.DataFrame()
        self.setup = Setup("")
        self.results = Results(self.frame, self.setup)
        self.revision = 0  # part of widget keys; a new one resets them to the setup
        self.opened_model: tuple[str, Model] | None = None
        self.new_rows: Upload | None = None

    @property
    def name(self) -> str:
        return self.upload.name if self.upload else SAMPLES[self.sample or DEFAULT_SAMPLE].title

    @property
    def notes(self) -> list[str]:
        return self.table.notes if self.table else []

    @property
    def snippets(self) -> Snippets:
        return Snippets(self.setup, self.name, self.sample, self.overruled)

    def unit_of(self, column: str) -> str:
        """Such as "in €", where the file shows one."""
        unit = self.table.units.get(column) if self.table else None
        return f"in {unit}" if unit else ""

    def use_sample(self, sample: str) -> None:
        self.frame = load_sample(sample)
        self.sample, self.upload, self.table, self.overruled = sample, None, None, ReadOptions()
        self.replace_setup(Setup(SAMPLES[sample].target))

    def use_upload(self, upload: Upload, overruled: ReadOptions | None = None) -> None:
        """Raises InputError, having changed nothing, if the file cannot be used."""
        self.results.free_matrix()
        with in_turn(upload.size):
            table = read_table(upload.data, overruled)
        rows, columns = table.frame.shape
        if rows < FEWEST_ROWS or columns < 2:
            raise InputError(
                f"The table has {counted(rows, 'row')} and {counted(columns, 'column')}. Fitting needs at "
                f"least {FEWEST_ROWS} rows, and 2 columns: one to predict and one to predict it from."
            )
        same_columns = upload is self.upload and table.frame.columns.equals(self.frame.columns)
        setup = self.setup if same_columns else Setup(propose_target(table.frame))
        self.sample, self.upload, self.table, self.frame = None, upload, table, table.frame
        self.overruled = overruled or ReadOptions()
        self.replace_setup(setup)

    def change(self, **choices: Any) -> None:
        """Take the values of widgets, which need no reset."""
        if (setup := replace(self.setup, **choices)) != self.setup:
            self._start_over(setup)

    def replace_setup(self, setup: Setup) -> None:
        self.revision += 1
        self._start_over(setup)

    def close(self) -> None:
        """Stop all work and let go of all data."""
        self.results.close()
        vars(self).update(vars(Workspace()), revision=self.revision + 1)

    def _start_over(self, setup: Setup) -> None:
        self.results.close()
        self.setup, self.results = setup, Results(self.frame, setup)
