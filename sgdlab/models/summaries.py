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


def equation(model: Model) -> str:
    """A linear model written out, one term to a line."""
    intercept, *terms = model.coefficients.items()
    terms = [(name, weight) for name, weight in terms if weight]
    lines = [f"{model.target.fitted_name} = {intercept[1]:.6g}"]
    lines += [f"  {'+' if w > 0 else '-'} {abs(w):.6g} × [{name}]" for name, w in terms[:MOST_TERMS]]
    if len(terms) > MOST_TERMS:
        lines.append(f"  + {counted(len(terms) - MOST_TERMS, 'more term')}")
    if model.preparation.products:
        lines.append("Squares and products are of each feature less its training mean.")
    return "\n".join(lines)


def _setting(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
