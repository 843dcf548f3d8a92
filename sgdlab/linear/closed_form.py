"""The exact minimiser of the ridge loss."""

from typing import Any, Self

import numpy as np

from sgdlab.linear.base import LinearRegressor
from sgdlab.linear.exact.problem import Task
from sgdlab.linear.exact.shapes import pose
from sgdlab.training.checks import check_flag, check_number, training_arrays


class ClosedFormRegression(LinearRegressor):
    """Minimise mean((Xw + w0 − y)²) + reg_weight·‖w‖² exactly; of several minimisers, take the least in norm.

    With `standardize`, the penalty and the norm are those of the weights of standardised columns.

    Fitting sets, beside `coef_` and `intercept_`:
        constant_   indices of the constant columns that were left out, with weight 0
        dependent_  indices of the columns that take part in an exact linear dependence
        rank_       the number of independent columns, not counting the intercept
    """

    def __init__(
        self, reg_weight: float = 0.0, *, standardize: bool = True, fit_intercept: bool = True
    ) -> None:
        self.reg_weight = reg_weight
        self.standardize = standardize
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any) -> Self:
        check_number("reg_weight", self.reg_weight, zero=True)
        check_flag("standardize", self.standardize)
        check_flag("fit_intercept", self.fit_intercept)
        problem = pose(Task(*training_arrays(self, X, y), self.standardize, self.fit_intercept))
        self.coef_, self.intercept_, self.rank_, self.dependent_ = problem.solve(float(self.reg_weight))
        self.constant_ = np.flatnonzero(problem.widened(problem.size) == 0)
        return self
