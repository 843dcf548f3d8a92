"""The script that workbook.py runs: a workbook in, one sheet out as CSV, and a JSON report on stderr.

It imports nothing of sgdlab, so that it starts in a few hundredths of a second.
"""

import csv
import datetime
import io
import json
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def export(sheet: str | None, most_bytes: int) -> dict[str, Any]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets]
    if sheet is None:
        chosen = _first_table(
            book, [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
        )
    else:
        chosen = next((_load(book, name) for name in names if name.casefold() == sheet.casefold()), None)
    merged = chosen is not None and chosen.start is not None and _write(chosen, most_bytes)
    return {"sheet": chosen and chosen.name, "sheets": names, "merged": merged}


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """The first sheet that is more than a cover page, or else the first with anything on it."""
    cover = None
    for name in names:
        sheet = _load(book, name)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if cover is None and sheet.height:
            cover = sheet
    return cover


def _write(sheet: CalamineSheet, most_bytes: int) -> bool:
    """Write one line for each row of the sheet, and say whether merged cells were filled in."""
    left = sheet.start[1] if sheet.start else 0
    merges: dict[int, list[tuple[int, int]]] = {}
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            if bottom > top and 0 <= column - left < sheet.width:
                merges.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[str, int]] = {}
    with io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", errors="replace", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows):
            cells = [_as_text(cell) for cell in row]
            for column, (text, bottom) in carried.items():
                if number <= bottom and any(cells):
                    cells[column] = text
            carried.update({column: (cells[column], bottom) for column, bottom in merges.get(number, [])})
            most_bytes -= writer.writerow(cells)
            if most_bytes < 0:
                raise MemoryError
    return bool(merges)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text  # 1.2340 reads only one way
    if isinstance(cell, str):
        return " ".join(cell.splitlines())  # so that line numbers are row numbers
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds():.15g} s"
    return cell.value if isinstance(cell, CellError) else str(cell)


def main() -> None:
    request = json.loads(sys.argv[1])
    if sys.platform == "linux":  # where visitors share a server; other systems do not enforce such a cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no copy of the upload
        with suppress(OSError):  # should the host run out all the same, this process goes first
            Path("/proc/self/oom_score_adj").write_text("1000")
        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    try:
        report = export(request["sheet"], request["most_bytes"])
    except MemoryError:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        report = {"error": str(error)}
    print("\n" + json.dumps(report), file=sys.stderr)


if __name__ == "__main__":
    main()
