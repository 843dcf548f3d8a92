"""A regression workbench: read a table, fit linear models and a sigmoid network, predict new rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sgdlab.errors import DivergenceError, InputError

if TYPE_CHECKING:
    from sgdlab.linear.closed_form import ClosedFormRegression
    from sgdlab.linear.path import regularization_path
    from sgdlab.linear.sgd import SGDLinearRegression
    from sgdlab.models.file import load
    from sgdlab.models.fitting import fit
    from sgdlab.network.estimator import SigmoidNetwork
    from sgdlab.tables.dataset import prepare
    from sgdlab.tables.reading import ColumnFormat, ReadOptions, read_table
    from sgdlab.tables.samples import load_sample

__version__ = "1.0.0"

__all__ = [
    "ClosedFormRegression",
    "ColumnFormat",
    "DivergenceError",
    "InputError",
    "ReadOptions",
    "SGDLinearRegression",
    "SigmoidNetwork",
    "fit",
    "load",
    "load_sample",
    "prepare",
    "read_table",
    "regularization_path",
]

# Numba and scikit-learn take a second or more to import, so each name loads on first use.
_MODULES = {
    "ClosedFormRegression": "linear.closed_form",
    "ColumnFormat": "tables.reading",
    "ReadOptions": "tables.reading",
    "SGDLinearRegression": "linear.sgd",
    "SigmoidNetwork": "network.estimator",
    "fit": "models.fitting",
    "load": "models.file",
    "load_sample": "tables.samples",
    "prepare": "tables.dataset",
    "read_table": "tables.reading",
    "regularization_path": "linear.path",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sgdlab' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"sgdlab.{_MODULES[name]}"), name)
    return value
