"""A model's results in plain sentences, for pages, reports and the command line."""

import numpy as np

from sgdlab.models.evidence import Fit
from sgdlab.models.model import KINDS, Model
from sgdlab.models.scores import gap
from sgdlab.phrases import counted, number, percent, quoted
from sgdlab.tables.dataset import Dataset

MOST_TERMS = 40


def accuracy(model: Model) -> str:
    """Completes a sentence that starts with the model's name."""
    rows = "test" if "test" in model.scores else "validation"
    scores, target = model.scores[rows], quoted(model.target.name)
    error = f"a typical error (RMSE) of {number(scores.rmse)} on {counted(scores.rows, f'{rows} row')}"
    if scores.r_squared is None:
        return f"predicts {target} with {error}."
    if scores.r_squared <= 0:
        return f"predicts {target} no better than its mean does, with {error}."
    return f"explains {percent(scores.r_squared)} of the variation in {target}, with {error}."


def verdict(dataset: Dataset, network: Fit, linear: Fit) -> str:
    """Whether the network beats the linear model, by how much, and whether that is more than noise."""
    rows, actual, predicted = network.unseen(dataset)
    if rows == "test":
        positions, reference = dataset.split.test, linear.test_predictions
    else:
        known = ~np.isnan(network.held_out)
        positions, reference = dataset.split.train[dataset.judged[known]], linear.held_out_in_units[known]
    clusters = dataset.split.clusters
    found = gap(actual, predicted, reference, None if clusters is None else clusters[positions])
    errors = [number(float(((actual - values) ** 2).mean() ** 0.5), 4) for values in (predicted, reference)]
    outcome = "about as good as" if not found.is_clear else "better than" if found.share < 0 else "worse than"
    return (
        f"The network is {outcome} the linear model: its error on {counted(len(actual), f'{rows} row')} is "
        f"{percent(abs(found.share))} {'lower' if found.share < 0 else 'higher'} (RMSE {errors[0]} against "
        f"{errors[1]}), which is {'more than' if found.is_clear else 'within'} noise."
    )


def describe(model: Model) -> str:
    """The kind and the settings that were used."""
    settings = [f"{name} = {_setting(value)}" for name, value in model.settings.items()]
    return KINDS[model.kind] + (f" ({', '.join(settings)})" if settings else "")


def equation(model: Model, most: int = MOST_TERMS) -> str:
    """A linear model written out, one term to a line."""
    preparation = model.preparation
    plain = [f"[{name}]" for name in preparation.feature_names[: len(preparation.means)]]
    centred = [f"({name} {_signed(-mean)})" for name, mean in zip(plain, preparation.means, strict=True)]
    products = [
        f"{centred[i]}²" if i == j else f"{centred[i]} × {centred[j]}" for i, j in preparation.products
    ]
    intercept, *weights = model.coefficients
    terms = [
        f"{_signed(weight)} × {term}"
        for term, weight in zip(plain + products, weights, strict=True)
        if weight
    ]
    if len(terms) > most:
        terms[most:] = [f"+ {counted(len(terms) - most, 'more term')}"]
    return "\n  ".join([f"{model.target.fitted_name} = {intercept:.6g}", *terms])


def dominant_error(dataset: Dataset, fit: Fit) -> str:
    """A sentence if one row makes most of the RMSE, and otherwise nothing."""
    rows, actual, predicted = fit.unseen(dataset)
    squares = (actual - predicted) ** 2
    worst = squares.argmax()
    if len(squares) < 50 or squares[worst] <= 0.4 * squares.sum():
        return ""
    return (
        f"One {rows} row, predicted at {number(predicted[worst])} against an actual {number(actual[worst])}, makes "
        f"{percent(squares[worst] / squares.sum())} of the squared error. RMSE and R² mostly reflect that row."
    )


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.6g}"


def _setting(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
