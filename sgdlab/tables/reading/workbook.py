"""One sheet of a workbook → CSV text, by way of a separate process.

A workbook of a few kilobytes can ask for gigabytes, with one cell in each far corner, and the library
that reads it aborts if it cannot have them. In a process of its own, under a memory cap, that ends nothing else.
"""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from sgdlab.errors import InputError
from sgdlab.limits import MAX_UNPACKED_BYTES, MB, free_memory
from sgdlab.phrases import listing, quoted
from sgdlab.tables.reading.grid import require_unpacked_size

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_SECONDS = 180
_SAVE_AS_CSV = "Save the sheet as CSV and use that."


def read_sheet(data: bytes, sheet: str | None, notes: list[str]) -> tuple[bytes, str, list[str]]:
    """The sheet as comma-separated UTF-8, its name, and the names of all sheets."""
    if data.startswith(ZIP):
        _check_archive(data)
    memory = free_memory()
    request = {"sheet": sheet, "memory": memory, "most_bytes": min(MAX_UNPACKED_BYTES, memory // 4)}
    command = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("workbook_process.py")),
        json.dumps(request),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        done = subprocess.run(
            command, input=data, env=environment, capture_output=True, timeout=MAX_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"The workbook takes more than {MAX_SECONDS} seconds to read. {_SAVE_AS_CSV}"
        ) from None
    if done.returncode:
        raise InputError(
            f"The workbook needs more than the {memory // MB:,} MB of memory that is free. "
            f"Delete any stray cells far from the table. {_SAVE_AS_CSV}"
        )
    answer = json.loads(done.stderr.splitlines()[-1])
    if "error" in answer:
        raise InputError(f"The workbook cannot be read: {quoted(answer['error'], 100)}. {_SAVE_AS_CSV}")
    chosen, sheets = answer["sheet"], answer["sheets"]
    if chosen is None and sheet is not None:
        raise InputError(
            f"The workbook has no sheet {quoted(sheet)}. Choose one of {listing(sheets, most=20)}."
        )
    if not done.stdout:
        raise InputError(
            f"The {'workbook' if sheet is None else 'sheet'} is empty. Choose one that holds a table."
        )
    if len(sheets) > 1:
        notes.append(
            f"Read the sheet {quoted(chosen)}, and not {listing([s for s in sheets if s != chosen])}."
        )
    if answer["merged"]:
        notes.append("A cell that is merged over several rows was repeated in each of them.")
    return done.stdout, chosen, sheets


def _check_archive(data: bytes) -> None:
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError("The workbook is damaged or was cut short. Save it again.") from None
    if not any(member.filename.lower().startswith(("xl/", "content.xml")) for member in members):
        raise InputError("The file is a ZIP archive, not a workbook. Unpack it and use the table inside.")
    require_unpacked_size(sum(member.file_size for member in members))
