"""Short Python programs that repeat a page's result. Users' text enters them only through `repr`."""

from dataclasses import dataclass
from typing import Any

from sgdlab.models.evidence import Fit
from sgdlab.tables.reading import ReadOptions
from sgdlab.tables.setup import Setup

FIT = ".fit(data.X, data.y)"


@dataclass(frozen=True)
class Snippets:
    setup: Setup
    file_name: str
    sample: str | None = None
    options: ReadOptions | None = None

    def compare(self, reg_weight: float, standardize: bool, runs: dict[str, dict[str, Any]]) -> str:
        lines = [
            self._prepare(),
            _call("exact = sgdlab.ClosedFormRegression", reg_weight, standardize=standardize) + FIT,
            "print(exact.intercept_, exact.coef_)",
        ]
        for name, options in runs.items():
            lines += [
                "",
                _call(f"{name} = sgdlab.SGDLinearRegression", **options) + FIT,
                f"print({name}.history_.loss[-1], {name}.coef_)",
            ]
        return self._program(*lines)

    def path(self, l1_ratio: float, leave_one_out: bool) -> str:
        cv = '"auto"' if leave_one_out else "data.folds"
        return self._program(
            self._prepare(),
            f"path = sgdlab.regularization_path(data.X, data.y, l1_ratio={l1_ratio!r}, cv={cv})",
            "print(path.best, path.one_se)",
        )

    def model(self, fit: Fit, all_rows: bool = False) -> str:
        setup = self.setup.without_test() if all_rows else self.setup
        options = {"model": fit.model.kind, **fit.options, **setup.changes()}
        return self._program(
            _call("model = sgdlab.fit", _Code("frame"), setup.target, **options),
            "print(model.scores)",
            "predictions = model.predict(frame)",
        )

    def _prepare(self) -> str:
        return _call("data = sgdlab.prepare", _Code("frame"), self.setup.target, **self.setup.changes())

    def _program(self, *lines: str) -> str:
        if self.sample is not None:
            return "\n".join(["import sgdlab", "", _call("frame = sgdlab.load_sample", self.sample), *lines])
        overruled = self.options not in (None, ReadOptions())
        imports = ["import sgdlab", *["from sgdlab import ColumnFormat, ReadOptions"] * overruled]
        read = _call("frame = sgdlab.read_table", self.file_name, *[self.options] * overruled) + ".frame"
        return "\n".join([*imports, "", read, *lines])


class _Code(str):
    __repr__ = str.__str__


def _call(function: str, *arguments: Any, **keywords: Any) -> str:
    parts = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    one_line = f"{function}({', '.join(parts)})"
    return (
        one_line if len(one_line) <= 100 else f"{function}(\n" + "".join(f"    {p},\n" for p in parts) + ")"
    )
