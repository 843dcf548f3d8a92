"""The analyst's choices about a table: what to predict, from what, and which rows to test on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from sgdlab.errors import InputError

ROLES = ("number", "category", "date", "ignored")
SPLITS = ("random", "time", "group", "column")


@dataclass(frozen=True)
class Setup:
    """Only the target is required. The mappings are by column and hold exceptions to what is guessed."""

    target: str
    roles: Mapping[str, str] = field(default_factory=dict)
    baselines: Mapping[str, str] = field(default_factory=dict)
    missing_codes: Mapping[str, float] = field(default_factory=dict)
    log_target: bool = False
    squares: bool = False
    interactions: bool = False
    split: str = "random"
    split_column: str | None = None
    test_value: str | None = None  # marks the test rows in a "column" split
    test_size: float = 0.2
    seed: int = 0

    def __post_init__(self) -> None:
        for name, wanted, valid in (
            ("target", "a column's name", isinstance(self.target, str)),
            ("roles", f"one of {', '.join(ROLES)} by column", _maps_to(self.roles, ROLES.__contains__)),
            ("baselines", "a category by column", _maps_to(self.baselines, _is(str, Real))),
            ("missing_codes", "a number by column", _maps_to(self.missing_codes, _is(Real))),
            ("split", f"one of {', '.join(SPLITS)}", self.split in SPLITS),
            ("split_column", "a column's name", isinstance(self.split_column, str | None)),
            ("test_size", "a share from 0 to 0.9", _is(Real)(self.test_size) and 0 <= self.test_size <= 0.9),
            ("seed", "a whole number of 0 or more", _is(Integral)(self.seed) and 0 <= self.seed < 2**32),
        ):
            if not valid:
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")

    def without_test(self) -> "Setup":
        """The same choices with every row for training. Folds still respect time and groups."""
        if self.split != "column" or self.split_column is None:
            return replace(self, test_size=0)
        roles = {**self.roles, self.split_column: "ignored"}
        return replace(self, test_size=0, split="random", split_column=None, test_value=None, roles=roles)

    def changes(self) -> dict[str, Any]:
        """The keyword arguments that rebuild this setup from the target alone."""
        default = Setup(self.target)
        names = (setting.name for setting in fields(self))
        return {name: getattr(self, name) for name in names if getattr(self, name) != getattr(default, name)}


def _is(*kinds: type) -> Any:
    return lambda value: isinstance(value, kinds)


def _maps_to(mapping: Any, valid: Any) -> bool:
    return isinstance(mapping, Mapping) and all(map(valid, mapping.values()))
