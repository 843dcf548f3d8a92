"""Bytes in any usual encoding → UTF-8 text."""

import codecs
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sgdlab.errors import InputError
from sgdlab.limits import USE_LESS, require_memory
from sgdlab.phrases import counted

# One single-byte code page only: offered more, chardet takes Tromsø for Czech and æøå for Russian.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932", "cp949"),
)
_BLOCK = 2**16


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
