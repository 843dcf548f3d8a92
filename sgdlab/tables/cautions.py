"""Things about a table that could lead an analyst to a wrong conclusion."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sgdlab.phrases import counted, listing, number, percent, quoted
from sgdlab.tables.columns import as_numbers
from sgdlab.tables.dataset import Dataset
from sgdlab.tables.profile import Relation, relations, sample_positions
from sgdlab.tables.setup import Setup

LEAK_ADVICE = "If that would not be known when you predict, the scores are too good to be true."


@dataclass(frozen=True)
class Caution:
    """A message and, where one exists, the change to the setup that answers it."""

    message: str
    ignore: list[str] = field(default_factory=list)
    missing_codes: dict[str, float] = field(default_factory=dict)

    def applied_to(self, setup: Setup) -> Setup:
        return replace(
            setup,
            roles={**setup.roles, **dict.fromkeys(self.ignore, "ignored")},
            missing_codes={**setup.missing_codes, **self.missing_codes},
        )


def find_cautions(dataset: Dataset, related: list[Relation] | None = None) -> list[Caution]:
    related = related or relations(dataset)
    cautions = list(_missing_codes(dataset, related))
    # A code in the target makes every column with the same gaps look like its twin.
    if not any(dataset.target.name in caution.missing_codes for caution in cautions):
        cautions += _give_aways(dataset, related)
    return [*cautions, *_duplicates(dataset), *_few_rows(dataset)]


def _give_aways(dataset: Dataset, related: list[Relation]) -> Iterator[Caution]:
    if len(related) < 2 or len(dataset.y) < 20:
        return
    target = quoted(dataset.target.name)
    if parts := _exact_parts([relation for relation in related if relation.encoder.role == "number"][:200]):
        yield Caution(f"{target} can be calculated from {listing(parts)}. {LEAK_ADVICE}", ignore=parts)
        return
    twins = [r.encoder.name for r in related[:20] if r.strength > 0.995 or _moves_with_target(r)]
    if 0 < len(twins) < len(related):
        yield Caution(f"{target} is almost fixed by {listing(twins)} alone. {LEAK_ADVICE}", ignore=twins)


def _exact_parts(numbers: list[Relation]) -> list[str]:
    """A few columns of which the target is a weighted sum, as with casual + registered = total."""
    numbers = [r for r in numbers if np.isnan(r.values).mean() < 0.05 and np.nanstd(r.values) > 0]
    if not numbers:
        return []
    table = np.column_stack([*(relation.values for relation in numbers), numbers[0].actual])
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < 2 * table.shape[1] + 10 or not table[:, -1].std():
        return []
    table = (table - table.mean(axis=0)) / np.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    moments = table.T @ table / len(table)
    weights = np.linalg.lstsq(moments[:-1, :-1], moments[:-1, -1], rcond=1e-10)[0]
    parts = [r.encoder.name for r, weight in zip(numbers, weights, strict=True) if abs(weight) > 1e-3]
    return parts if 1 - weights @ moments[:-1, -1] < 1e-7 and len(parts) <= 6 else []


def _moves_with_target(relation: Relation) -> bool:
    if relation.encoder.role != "number":
        return False
    pair = pd.DataFrame({"x": relation.values, "y": relation.actual})
    if pair["x"].count() < 20:
        return False
    return abs(pair.corr().iloc[0, 1]) > 0.97 or abs(pair.corr("spearman").iloc[0, 1]) > 0.995


def _missing_codes(dataset: Dataset, related: list[Relation]) -> Iterator[Caution]:
    columns = {r.encoder.name: r.values for r in related if r.encoder.role == "number"}
    columns[dataset.target.name] = related[0].actual
    found: dict[float, list[str]] = {}
    for name, values in columns.items():
        if name not in dataset.setup.missing_codes and (code := _lone_code(values)) is not None:
            found.setdefault(code, []).append(name)
    for code, names in found.items():
        # Once one column shows the code, others that end at it need not stand as far from it.
        names = [name for name in dataset.frame if name in columns and _ends_at(columns[name], code)]
        rows = np.logical_or.reduce([as_numbers(dataset.frame[name]) == code for name in names]).sum()
        yield Caution(
            f"{number(code, 9)} stands far from every other value of {listing(names)}, in {counted(rows, 'row')}. "
            "It looks like a code for a missing value, but is being fitted as a real one.",
            missing_codes=dict.fromkeys(names, code),
        )


def _lone_code(values: np.ndarray) -> float | None:
    """A repeated extreme such as −200, −999 or 9999, with a wide gap between it and all the rest."""
    present = values[~np.isnan(values)]
    for code in (present.min(), present.max()) if len(present) else ():
        digits = f"{abs(code):g}".replace(".", "")
        looks_coded = (
            (set(digits) == {"9"} and len(digits) > 1) or code in (-1, -9) or (code < -50 and code % 1 == 0)
        )
        rest = present[present != code]
        if looks_coded and len(present) - len(rest) >= 3 and len(np.unique(rest)) > 2:
            low, high = np.quantile(rest, [0.25, 0.75])
            if np.abs(rest - code).min() > max(3 * (high - low), rest.std()):
                return float(code)
    return None


def _ends_at(values: np.ndarray, code: float) -> bool:
    rest = values[(values != code) & ~np.isnan(values)]
    if not (values == code).any() or not len(rest):
        return False
    return (
        rest.min() - code > 0.25 * abs(code)
        or code - rest.max() > 0.25 * abs(code)
        or _lone_code(values) == code
    )


def _duplicates(dataset: Dataset) -> Iterator[Caution]:
    """Test rows that repeat a training row exactly, found by a random projection of features and target."""
    test = dataset.split.test[sample_positions(len(dataset.split.test), 2_000)]
    if not len(test):
        return
    X_test = dataset.preparation.matrix(dataset.preparation.values(dataset.frame, test))
    # Rows are compared by their bits, in wrapping integer arithmetic, so that equal rows hash equally.
    mixer = np.random.default_rng(0).integers(2**63, size=X_test.shape[1] + 1, dtype=np.uint64) | np.uint64(1)

    def hashes(X: np.ndarray, rows: np.ndarray) -> pd.Series:
        bits = np.column_stack([X, dataset.actual[rows]]).view(np.uint64)
        return pd.Series((bits ^ (bits >> np.uint64(32))) @ mixer)

    wanted, train = hashes(X_test, test), dataset.split.train
    repeated = np.zeros(len(test), bool)
    step = max(1, 500_000 // X_test.shape[1])
    for start in range(0, len(train), step):
        repeated |= wanted.isin(hashes(dataset.X[start : start + step], train[start : start + step]))
    if repeated.mean() >= 0.01 and repeated.sum() > 1:
        yield Caution(
            f"{percent(repeated.mean())} of the test rows repeat a training row exactly, so flexible models "
            "will score better than they deserve. If these are one record twice, remove the repeats."
        )


def _few_rows(dataset: Dataset) -> Iterator[Caution]:
    rows, features, test = len(dataset.y), len(dataset.feature_names), len(dataset.split.test)
    if rows < 5 * features:
        yield Caution(
            f"{counted(rows, 'training row')} is few for {counted(features, 'feature')}. Least squares will "
            "overfit; prefer ridge or lasso, and do not lean on single coefficients."
        )
    if 0 < test < 20:
        yield Caution(f"With {counted(test, 'test row')}, test scores will swing widely from split to split.")
