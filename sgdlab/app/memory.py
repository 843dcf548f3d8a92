"""Keeping one process within a small host's memory, whatever its visitors hold."""

import threading
from contextlib import AbstractContextManager, nullcontext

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
