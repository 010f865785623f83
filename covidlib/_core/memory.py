"""Keeping memory while it saves time, and giving it back afterwards."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX = -1, -3, -4  # mallopt's options


def release_memory() -> None:
    if GLIBC:
        GLIBC.malloc_trim(0)


@contextmanager
def freed_memory_kept() -> Iterator[None]:
    """Have glibc reuse large blocks. Mapping each batch's tensors anew takes a third of a step."""
    _set_allocator({MMAP_MAX: 0, TRIM_THRESHOLD: 2**31 - 1})
    try:
        yield
    finally:
        # The thresholds no longer adapt once set, so they get the values that they would reach.
        _set_allocator({MMAP_MAX: 2**16, TRIM_THRESHOLD: 2**26, MMAP_THRESHOLD: 2**25})
        release_memory()


def _set_allocator(options: dict[int, int]) -> None:
    if GLIBC:
        for option, value in options.items():
            GLIBC.mallopt(option, value)
