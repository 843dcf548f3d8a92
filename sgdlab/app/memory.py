"""Keeping one process within a small host's memory, whatever its visitors hold."""

import ctypes
import sys
import threading
from contextlib import AbstractContextManager, nullcontext, suppress

import pandas as pd
import pyarrow as pa

LARGE = 2**22  # bytes

_large_work = threading.RLock()


class Upload:
    """A file that may be read again, as when a decision of the reader is overruled."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.size = len(data)
        self._stored = data

    @property
    def data(self) -> bytes:
        stored = self._stored
        return stored if len(stored) == self.size else pa.decompress(stored, self.size, "zstd", asbytes=True)

    def pack(self) -> None:
        """Compress it in the background. Text shrinks to about a quarter."""

        def compress() -> None:
            self._stored = min(self.data, pa.compress(self.data, "zstd", asbytes=True), key=len)

        if self.size > LARGE:
            threading.Thread(target=compress, daemon=True).start()


def in_turn(size: int) -> AbstractContextManager:
    """Large reads and matrices go one at a time, or each would find the same memory free and take it."""
    return _large_work if size > LARGE else nullcontext()


def compact(frame: pd.DataFrame) -> None:
    """Store each repetitive text column, in place, as codes."""
    if len(frame) > 50_000:
        for name in frame.select_dtypes("str"):
            if frame[name].iloc[:20_000].nunique() < 10_000:
                frame[name] = frame[name].astype("category")


def hand_back() -> None:
    """Return freed memory to the system, which the allocators would otherwise keep for later."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        with suppress(AttributeError):  # not glibc
            ctypes.CDLL(None).malloc_trim(0)
