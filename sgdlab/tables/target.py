"""The scale on which the target is fitted, and the way back to its own units."""

from dataclasses import dataclass

import numpy as np

from sgdlab.errors import InputError
from sgdlab.phrases import number, quoted


@dataclass(frozen=True)
class Target:
    """With a `log_shift`, models are fitted to log(y + log_shift)."""

    name: str
    missing_code: float | None
    log_shift: float | None

    @classmethod
    def learn(cls, name: str, y: np.ndarray, log: bool, missing_code: float | None) -> "Target":
        low, high = y.min(), y.max()
        if high - low <= 8 * np.spacing(abs(high)):
            raise InputError(
                f"The target {quoted(name)} is {number(low, 6)} in every training row, so there is nothing "
                "to learn. Choose a column that varies."
            )
        if max(-low, high) > 1e150:
            raise InputError(f"The target {quoted(name)} holds numbers too large to fit. Change its unit.")
        if log and low < 0:
            raise InputError(
                f"The target {quoted(name)} goes down to {number(low)}, and a negative number has no "
                "logarithm. Turn the log target off."
            )
        code = None if missing_code is None else float(missing_code)
        return cls(name, code, float(low == 0) if log else None)

    @property
    def fitted_name(self) -> str:
        if self.log_shift is None:
            return self.name
        return f"log({self.name} + 1)" if self.log_shift else f"log({self.name})"

    def to_fitted(self, y: np.ndarray) -> np.ndarray:
        return y if self.log_shift is None else np.log(y + self.log_shift)

    def to_units(self, fitted: np.ndarray, smearing: float = 1.0) -> np.ndarray:
        if self.log_shift is None:
            return fitted
        return np.exp(np.minimum(fitted, 300)) * smearing - self.log_shift  # the cap keeps squares finite

    def smearing(self, residuals: np.ndarray) -> float:
        """Duan's factor: exp(prediction) is a median, and this many times it is a mean."""
        if self.log_shift is None:
            return 1.0
        # One wild residual would otherwise inflate every prediction.
        return float(np.exp(np.clip(residuals, *np.quantile(residuals, [0.005, 0.995]))).mean())
