"""Limiting every library to one thread, so that results do not depend on the number of cores."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numba
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    torch = sys.modules.get("torch")  # it keeps its own count, and is slow to import unneeded
    numba.get_num_threads()  # starts Numba's pool, which would otherwise reset torch's count
    threads = torch.get_num_threads() if torch else 1
    with threadpool_limits(1):
        try:
            if torch:
                torch.set_num_threads(1)
            yield
        finally:
            if torch:
                torch.set_num_threads(threads)
