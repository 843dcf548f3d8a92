"""Reading and writing the files that users name."""

import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sgdlab.errors import InputError
from sgdlab.limits import MAX_FILE_BYTES, MB, USE_LESS, require_memory
from sgdlab.phrases import quoted

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO


def read_bytes(source: Source) -> bytes:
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
        raise InputError("A file is read from a path, from bytes, or from a file object in binary mode.")
    if not data:
        raise InputError("The file is empty. Save it again.")
    if len(data) > MAX_FILE_BYTES:
        _require_size(len(data))
    return data


def _require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_FILE_BYTES // MB} MB. "
            "Use fewer rows or columns, or save a table as Parquet, which is smaller."
        )
    require_memory(size, "The file", USE_LESS)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path` and swap at the end, so that a failure leaves the old file and never half a new one."""
    try:
        if path.exists() and not path.is_file():  # a pipe or device cannot be swapped
            with path.open("wb") as file:
                yield file
            return
        final = path.resolve()
        draft = final.with_name(f".sgdlab-{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    draft.chmod(final.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
