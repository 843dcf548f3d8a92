"""Reading and writing the files that users name."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sgdlab.errors import InputError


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
