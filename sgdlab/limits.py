"""How much work is accepted. Anything larger is refused before it allocates."""

import ctypes
import os
import platform
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa

from sgdlab.errors import InputError

MB = 2**20
MAX_FILE_BYTES = 200 * MB
MAX_UNPACKED_BYTES = 1000 * MB
MAX_COLUMNS = 20_000
MAX_NETWORK_WEIGHTS = 5_000_000

USE_LESS = "Use fewer rows or columns, or run sgdlab on a machine with more memory."

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_budget() -> int:
    """The bytes this process may use: SGDLAB_MEMORY_MB, or else what the host grants."""
    if setting := os.environ.get("SGDLAB_MEMORY_MB"):
        if not setting.isdecimal():
            raise InputError(f"SGDLAB_MEMORY_MB must be a whole number of megabytes, not {setting!r}.")
        return int(setting) * MB
    granted = [psutil.virtual_memory().total]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            granted.append(int(Path(limit).read_text()))
    return min(granted)


def free_memory() -> int:
    return max(memory_budget() - psutil.Process().memory_info().rss, 0)


def hand_back() -> None:
    """Return freed memory to the system, which the allocators would otherwise keep for later."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def require_memory(needed: float, what: str, cure: str) -> None:
    """Refuse `what` if its `needed` bytes do not fit beside all that the process already holds."""
    if needed < 8 * MB:  # not worth the system calls
        return
    if needed > free_memory() / 2:
        hand_back()
    if needed > (free := free_memory()):
        shortfall = f"needs about {needed / MB:,.0f} MB of memory and {free / MB:,.0f} MB is free"
        raise InputError(f"{what} {shortfall}. {cure}")
