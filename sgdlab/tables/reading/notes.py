"""Wording for notes and errors that stays short, whatever the file holds."""

from collections.abc import Callable, Sequence
from typing import Any

from sgdlab.phrases import counted, shortened

MAX_COLUMN_NOTES = 40


def quoted(text: str, longest: int = 40) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text[: 4 * longest])
    return f"“{shortened(printable, longest)}”"


def listed(items: Sequence[Any], show: Callable[[Any], str] = quoted, most: int = 5) -> str:
    shown = [show(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def on_lines(lines: Sequence[int]) -> str:
    return f"line{'' if len(lines) == 1 else 's'} {listed(lines, str, most=10)}"


def column_notes(remarks: dict[str, list[str]]) -> list[str]:
    """One note for each remark, naming the columns that it was made about."""
    notes = [
        f"Column{'' if len(names) == 1 else 's'} {listed(names)}: {remark}."
        for remark, names in list(remarks.items())[:MAX_COLUMN_NOTES]
    ]
    if rest := list(remarks.values())[MAX_COLUMN_NOTES:]:
        names = list(dict.fromkeys(name for names in rest for name in names))
        notes.append(f"Not shown: {counted(len(rest), 'more note')} like these, on {listed(names)}.")
    return notes
