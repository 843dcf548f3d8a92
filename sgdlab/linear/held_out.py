"""Each row as predicted by an exact model that has not seen its fold."""

from typing import Any

import numpy as np

from sgdlab.linear.exact.k_fold import FoldedTable
from sgdlab.linear.exact.lasso import Lasso
from sgdlab.linear.exact.problem import Task
from sgdlab.training.checks import check_number, check_share, numeric_arrays
from sgdlab.training.folds import Folds


def held_out_predictions(X: Any, y: Any, reg_weight: float, l1_ratio: float, folds: Folds) -> np.ndarray:
    """One value per row; NaN for the first period of folds in time order, which nothing precedes."""
    check_number("reg_weight", reg_weight, zero=True)
    check_share("l1_ratio", l1_ratio)
    task = Task(*numeric_arrays(X, y))
    table = FoldedTable(task, folds)
    reg_weights = np.array([reg_weight], dtype=np.float64)
    predictions = np.full(len(task.y), np.nan)
    for fold in table.validated:
        problem, rows = table.without(fold), table.groups[fold]
        (coef,) = Lasso(problem, l1_ratio).coefs(reg_weights) if l1_ratio else problem.ridge(reg_weights)
        centred = [block[:, :-1] @ coef for block in problem.centred_blocks([rows])]
        predictions[rows] = np.concatenate(centred) + problem.mean[-1]
    return predictions
