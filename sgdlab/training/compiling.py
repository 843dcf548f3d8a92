"""The one way that inner loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise while NaN and infinity keep their meaning, which `fastmath=True` would not.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba: serial and without the GIL, since the app's sessions are threads."""

    def compile_lazily(function: Function) -> Function:
        # Numba's disk cache misses edits to kernels imported from other files, but is keyed by name.
        function.__qualname__ += f"_{_imported_kernels_checksum(function):08x}"
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # a read-only install has nowhere to cache
            compiled.enable_caching()
        return cast(Function, compiled)

    return compile_lazily


# For what only other kernels call. Leaving out the wrappers for Python shortens compilation,
# and without `_nrt` no references are counted.
inlined = partial(kernel, forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def _imported_kernels_checksum(function: Callable[..., Any]) -> int:
    checksum = 0
    for value in function.__globals__.values():
        if is_jitted(value) and value.__module__ != function.__module__:
            source = Path(inspect.getfile(value.py_func)).read_bytes()
            checksum = zlib.crc32(source + value.py_func.__qualname__.encode(), checksum)
    return checksum
