"""A path, bytes or a file → bytes → UTF-8 text."""

import codecs
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from sgdlab.errors import InputError
from sgdlab.limits import MAX_FILE_BYTES, MB, require_memory
from sgdlab.phrases import counted
from sgdlab.tables.reading.notes import quoted

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO

USE_LESS = "Use fewer rows or columns, or run sgdlab on a machine with more memory."
# One single-byte code page only: offered more, chardet takes Tromsø for Czech and æøå for Russian.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932", "cp949"),
)
_BLOCK = 2**16


def load(source: Source) -> bytes:
    """The bytes of the source from its start, which must be neither empty nor too large."""
    data: object = None
    try:
        if isinstance(source, str | os.PathLike):
            _require_size(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)  # a pipe has no size to check beforehand
        elif isinstance(source, bytes | bytearray | memoryview):
            data = bytes(source)
        elif isinstance(source, io.BytesIO):
            data = source.getvalue()  # no copy
        elif hasattr(source, "read"):
            if getattr(source, "seekable", bool)():
                source.seek(0)
            data = source.read(MAX_FILE_BYTES + 1)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{quoted(str(source), 200)} cannot be read: {cause}. Check the path.") from None
    if not isinstance(data, bytes):
        raise InputError("A table is read from a path, from bytes, or from a file opened in binary mode.")
    if not data:
        raise InputError("The file is empty. Export the table again.")
    if len(data) > MAX_FILE_BYTES:
        _require_size(len(data))
    return data


def _require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_FILE_BYTES // MB} MB. "
            "Use fewer rows or columns, or save it as Parquet, which is smaller."
        )
    require_memory(size, "The file", USE_LESS)


def as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, str]:
    """The text as valid UTF-8, and the encoding that it had."""
    is_ascii = data.isascii()
    # Plain ASCII tells nothing, so the encoding is judged from where that ends, however late in the file.
    start = (
        0 if is_ascii else _BLOCK * next(i for i, block in enumerate(_blocks(data)) if not block.isascii())
    )
    encoding = encoding or _encoding_of(data[start : start + 3 * _BLOCK])
    if encoding in ("utf-8", "utf-8-sig") and (is_ascii or _is_utf8(data)):  # spares a copy of the file
        return data, encoding
    require_memory(2 * len(data), "Decoding the file", USE_LESS)
    text = io.BytesIO()
    try:
        for piece in codecs.iterdecode(_blocks(data), encoding, "replace"):
            text.write(piece.encode(errors="replace"))
    except UnicodeError:
        raise InputError(f"The file is not {encoding} text. Choose another encoding.") from None
    utf8 = text.getvalue()
    if not encoding.startswith("utf-8"):
        notes.append(f"The text was read as {encoding}. If letters look wrong, choose another encoding.")
    if lost := utf8.count("\ufffd".encode()):
        notes.append(
            f"Found {counted(lost, 'unreadable character')} in the {encoding} text, shown as \ufffd."
        )
    return utf8, encoding


def _encoding_of(data: bytes) -> str:
    import chardet  # its models take a tenth of a second to load, which a stated encoding saves

    found = chardet.detect(data, include_encodings=ENCODINGS, compat_names=False, prefer_superset=False)
    if found["encoding"] is None:
        raise InputError(
            f"The file is not a table but {found['mime_type'] or 'binary data'}. "
            "Use a CSV, Excel or Parquet file, unpacked if it came in an archive."
        )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _is_utf8(data: bytes) -> bool:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    try:
        pa.StringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _blocks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
