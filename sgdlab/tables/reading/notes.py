"""Wording for notes and errors that stays short, whatever the file holds."""

from collections.abc import Sequence

from sgdlab.phrases import counted, listing, quoted

MAX_COLUMN_NOTES = 40


def on_lines(lines: Sequence[int]) -> str:
    return f"line{'' if len(lines) == 1 else 's'} {listing(lines, 10, str)}"


def column_notes(remarks: dict[str, list[str]]) -> list[str]:
    """One note for each remark, naming the columns that it was made about."""
    notes = [
        f"Column{'' if len(names) == 1 else 's'} {_brief_listing(names)}: {remark}."
        for remark, names in list(remarks.items())[:MAX_COLUMN_NOTES]
    ]
    if rest := list(remarks.values())[MAX_COLUMN_NOTES:]:
        names = list(dict.fromkeys(name for names in rest for name in names))
        notes.append(f"Not shown: {counted(len(rest), 'more note')} like these, on {_brief_listing(names)}.")
    return notes


def _brief_listing(names: list[str]) -> str:
    return listing(names, 5, lambda name: quoted(name, 40))
