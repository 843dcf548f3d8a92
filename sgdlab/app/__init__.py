"""The Streamlit side: session state, background work and shared widgets."""

import ctypes
import os
import platform

# Read when Arrow loads. Its own allocator would hold about 100 MB that the rest of the process cannot use.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

# By default glibc keeps a heap per thread, and large freed arrays in it, which costs as much again.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
if platform.libc_ver()[0] == "glibc":
    for option, value in {M_ARENA_MAX: 2, M_MMAP_THRESHOLD: 2**22, M_TRIM_THRESHOLD: 2**24}.items():
        ctypes.CDLL(None).mallopt(option, value)
