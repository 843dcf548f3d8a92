"""The `sgdlab` command. Each subcommand imports only what it needs, to start quickly."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from sgdlab import __version__
from sgdlab.errors import DivergenceError, InputError
from sgdlab.training.history import Callback, Progress

if TYPE_CHECKING:
    from sgdlab.models.model import Model

PRIVATE_BY_DEFAULT = {
    "STREAMLIT_SERVER_ADDRESS": "localhost",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
}
MODELS = ("ols", "ridge", "lasso", "elastic_net", "sgd", "network")


class OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"sgdlab: {message} (see {self.prog} --help)\n")


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
        start_app(arguments)
        return 0
    options = build_parser().parse_args(arguments)
    try:
        options.run(options)
    except (InputError, DivergenceError) as error:
        _tell(f"sgdlab: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `sgdlab predict … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = OneLineParser(
        prog="sgdlab",
        description="With no command, start the app on localhost. Streamlit's flags, such as "
        "--server.port 8080, are passed on.",
    )
    parser.add_argument("--version", action="version", version=f"sgdlab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    fit = commands.add_parser("fit", help="fit a model to a table and print its scores and coefficients")
    fit.set_defaults(run=run_fit)
    fit.add_argument("data", metavar="DATA", type=Path, help="a CSV, TSV, .xlsx or Parquet file")
    fit.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    fit.add_argument("--model", choices=MODELS, default="ridge", help="default: ridge")
    fit.add_argument("--save", type=Path, metavar="FILE", help="write the model to this JSON file")
    fit.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave out; repeatable")
    fit.add_argument(
        "--category", action="append", default=[], metavar="COLUMN", help="fit codes as categories"
    )
    fit.add_argument("--missing-code", type=float, metavar="NUMBER", help="a number that means missing")
    fit.add_argument("--log-target", action="store_true", help="fit the target's logarithm")
    fit.add_argument("--reg-weight", type=float, metavar="LAMBDA", help="default: chosen by validation")
    fit.add_argument(
        "--test-size", type=float, default=0.2, metavar="SHARE", help="default: 0.2; 0 fits all rows"
    )
    fit.add_argument("--split", choices=("random", "time", "group", "column"), default="random")
    fit.add_argument("--split-column", metavar="COLUMN", help="the time, group or marker column")

    predict = commands.add_parser("predict", help="add a saved model's predictions and intervals to a table")
    predict.set_defaults(run=run_predict)
    predict.add_argument(
        "model", metavar="MODEL", type=Path, help="a file from `sgdlab fit --save` or the app"
    )
    predict.add_argument("data", metavar="DATA", type=Path, help="the new rows")
    predict.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=".csv or .xlsx; default: print CSV"
    )
    predict.add_argument("--level", type=float, metavar="SHARE", help="of the intervals; default: 0.9")
    for command in (fit, predict):
        command.add_argument("--sheet", metavar="NAME", help="the workbook's sheet to read")
    return parser


def start_app(flags: list[str]) -> None:
    from streamlit.web.cli import main as streamlit

    package = Path(__file__).parent
    folder = package / "site" if (package / "site").is_dir() else package.parent  # a wheel, or a checkout
    for variable, value in PRIVATE_BY_DEFAULT.items():
        os.environ.setdefault(variable, value)
    streamlit(["run", str(folder / "streamlit_app.py"), *flags], prog_name="sgdlab")


def run_fit(options: argparse.Namespace) -> None:
    from sgdlab.models.fitting import fit_dataset
    from sgdlab.models.new_rows import with_formats
    from sgdlab.tables.cautions import find_cautions
    from sgdlab.tables.dataset import prepare
    from sgdlab.tables.reading import ReadOptions, read_table

    _refuse_to_overwrite(options.save, options.data)
    with _progress_bar() as report:
        report(Progress(0, "Reading"))
        table = read_table(options.data, ReadOptions(sheet=options.sheet))
        dataset = prepare(
            table.frame,
            options.target,
            roles=dict.fromkeys(options.category, "category") | dict.fromkeys(options.ignore, "ignored"),
            missing_codes={}
            if options.missing_code is None
            else dict.fromkeys(table.frame, options.missing_code),
            **{name: getattr(options, name) for name in ("log_target", "test_size", "split", "split_column")},
        )
        settings = {} if options.reg_weight is None else {"reg_weight": options.reg_weight}
        model = with_formats(fit_dataset(dataset, options.model, report, **settings).model, table.options)
    if options.save:
        model.save(options.save)
    for note in [*table.notes, *dataset.notes, *(f"Take care: {c.message}" for c in find_cautions(dataset))]:
        _tell(note)
    _print_model(model)


def run_predict(options: argparse.Namespace) -> None:
    from sgdlab.files import replacing
    from sgdlab.models.file import load
    from sgdlab.models.new_rows import predict_file
    from sgdlab.tables.reading import ReadOptions

    _refuse_to_overwrite(options.output, options.model, options.data)
    with _progress_bar() as report:
        report(Progress(0, "Predicting"))
        predictions = predict_file(
            load(options.model), options.data, options.level, ReadOptions(sheet=options.sheet)
        )
        report(Progress(0.6, "Writing"))
        if options.output is None:
            predictions.write_csv(sys.stdout.buffer)
        else:
            is_workbook = options.output.suffix.lower() == ".xlsx"
            with replacing(options.output) as file:
                (predictions.write_xlsx if is_workbook else predictions.write_csv)(file)
    for note in [*predictions.notes, predictions.summary]:
        _tell(note)


def _print_model(model: "Model") -> None:
    from sgdlab.models.summaries import accuracy, describe

    lines = [
        f"{describe(model)} {accuracy(model)}",
        "",
        f"{'':12}{'rows':>10}{'RMSE':>14}{'MAE':>14}{'R²':>10}",
    ]
    for rows, scores in model.scores.items():
        r_squared = "" if scores.r_squared is None else f"{scores.r_squared:.4f}"
        lines.append(f"{rows:12}{scores.rows:>10}{scores.rmse:>14.6g}{scores.mae:>14.6g}{r_squared:>10}")
    if model.kind != "network":
        lines += ["", f"{'coefficient':>14}  feature"]
        lines += [f"{weight:>14.6g}  {name}" for name, weight in model.coefficients.items()]
    for line in lines:
        _tell(line, sys.stdout)


def _refuse_to_overwrite(output: Path | None, *inputs: Path) -> None:
    if output and output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input. Write to another file.")


def _tell(text: str, stream: Any = None) -> None:
    """Print one line, in which a file's text can neither steer the terminal nor fail to encode."""
    stream = stream or sys.stderr
    printable = "".join(character if character.isprintable() else " " for character in text)
    print(printable.encode(stream.encoding, "replace").decode(stream.encoding), file=stream)


@contextmanager
def _progress_bar() -> Iterator[Callback]:
    """Shown only on a terminal."""
    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, disable=None, bar_format="{desc} {bar:30} {percentage:.0f}%") as bar:

        def report(progress: Progress) -> None:
            if not bar.disable:
                bar.set_description_str(progress.stage, refresh=bar.desc != progress.stage)
                bar.update(progress.fraction - bar.n)

        yield report
