"""A model together with the evidence about it from its own table. Only the model is ever saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdlab.models.model import Model
from sgdlab.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    options: dict[str, Any]  # the settings as given, which repeat this fit
    held_out: np.ndarray  # on the fitted scale, each of the dataset's judged rows by a fit without it, or NaN
    test_predictions: np.ndarray  # in the target's units
    seconds: float

    @property
    def held_out_in_units(self) -> np.ndarray:
        return self.model.target.to_units(self.held_out, self.model.smearing)

    def unseen(self, dataset: Dataset) -> tuple[str, np.ndarray, np.ndarray]:
        """What the rows are called, their actual values and their predictions: test rows, if there are any."""
        if len(dataset.split.test):
            return "test", dataset.actual[dataset.split.test], self.test_predictions
        known = ~np.isnan(self.held_out)
        return (
            "validation",
            dataset.actual[dataset.split.train[dataset.judged[known]]],
            self.held_out_in_units[known],
        )
