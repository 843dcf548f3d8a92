"""Which character separates the cells.

Counting alone fails on decimal commas and title lines. The right separator gives rows of equal
width and also leaves whole cells: 1;0,5 splits into two numbers at ";" but into "1;0" and "5" at ",".
"""

import re
from statistics import fmean

from sgdlab.tables.reading.text.records import read_records, spread, usual_width
from sgdlab.tables.reading.values.spellings import kind_of

SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "vertical bars", " ": "spaces"}
_DECLARED = re.compile(r'"?sep=([^"\r\n\0])"?[,;\s]*', re.IGNORECASE)
_UNSPLIT = re.compile(r'[\t;|]|,(?! )|,$|\d +-?\d|^"|"$')


def declared_separator(first_line: str) -> str | None:
    """The separator named by a first line such as sep=; which Excel understands."""
    match = _DECLARED.fullmatch(first_line)
    return match[1] if match else None


def find_separator(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()]
    text = "".join(lines)
    scores: dict[str, float] = {}
    for separator in SEPARATOR_NAMES:
        if separator in text and max(scores.values(), default=0) < 1:
            scores[separator] = _score(lines, separator)
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best) and not _is_one_column(lines, best):
        return best
    # For one column, any separator that splits nothing will do.
    return next((separator for separator in ",;\t|" if not _splits(lines, separator)), "\x1f")


def _splits(lines: list[str], separator: str) -> bool:
    return any(len(record.cells) > 1 for record in read_records(lines, separator))


def _score(lines: list[str], separator: str) -> float:
    """From 0 to 1, which is for equal rows of whole cells."""
    records = list(read_records(lines, separator))
    width = usual_width(record for record in records if len(record.cells) > 1)
    regular = [record for record in records if len(record.cells) == width]
    if not regular:
        return 0
    split = sum(len(record.cells) > 1 for record in records)
    regularity = (len(regular) + split) / 2 / len(records)  # a ragged row is better than an unsplit one
    cells = [cell.strip() for record in spread(regular, 12) for cell in spread(record.cells, 12)]
    if separator == " ":  # prose has spaces too, so ask for more
        if len(regular) < 0.6 * len(records) or not any(kind_of(cell) == "number" for cell in cells):
            return 0
        regularity *= 0.7
    return regularity * max(fmean(map(_is_whole, cells)), 0.05) ** 2


def _is_whole(cell: str) -> bool:
    return not _UNSPLIT.search(cell) or kind_of(cell) != "word"


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether a lone name stands above cells such as 1,5 or "Smith, Ann" that need no splitting."""
    cells = [line.strip() for line in spread(lines[1:], 40)]
    if not cells or separator not in ", ":
        return False
    are_values = fmean(kind_of(cell) != "word" for cell in cells) > 0.8
    has_letters = all(any(map(str.isalpha, cell)) for cell in cells)
    if separator in lines[0].strip():
        return separator == " " and are_values and has_letters  # body mass above 12 kg
    if are_values or (separator == " " and has_letters):
        return True
    rows = [record.cells for record in read_records(cells, separator)]
    has_values = any(kind_of(cell.strip()) in ("number", "date") for row in rows for cell in row)
    is_ragged = sum(len(row) == 1 for row in rows) > len(rows) / 2
    return all(map(_is_whole, cells)) and (is_ragged or not has_values)
