"""How a comparison is timed."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from unittest import mock

import torch

from covidlib._core.hardware import arithmetic


class Comparison(NamedTuple):
    stage: str
    peer: str
    work: str
    target: float
    our_seconds: float
    peer_seconds: float
    agreement: str


def race(ours: Callable[[], Any], peer: Callable[[], Any], rounds: int = 3) -> tuple[Any, ...]:
    """Both answers, then both best times. They take turns, so that drift hits both alike."""
    answers, seconds = [None, None], [float("inf")] * 2
    for _ in range(rounds):
        for side, function in enumerate((ours, peer)):
            time.sleep(0.2)  # lets the other side's threads stop spinning
            start = time.perf_counter()
            answers[side] = function()
            seconds[side] = min(seconds[side], time.perf_counter() - start)
    return *answers, *seconds


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, COVIDLIB_CACHE=empty):
        yield


def processor_kind() -> str:
    """Its widest instructions, and the precision that networks get on it."""
    return f"{torch.backends.cpu.get_cpu_capability()}, {arithmetic('cpu')[1]}"
