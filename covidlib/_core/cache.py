"""The stage cache. An entry is whole or absent, and only its owner can read it."""

import pickle
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from covidlib._core.files import cache_home, replacing
from covidlib._core.timing import charge, timed


def entry(key: str) -> Path:
    return cache_home() / "stages" / key[:2] / key


def load(key: str) -> Any:
    """The stored value, or None if it is absent or damaged."""
    try:
        with zipfile.ZipFile(entry(key)) as archive, archive.open("value") as file:
            value = pickle.load(file)
            file.read()  # the checksum is compared at the end
            return value
    except Exception:  # a damaged pickle can raise anything
        return None


def store(key: str, value: Any) -> None:
    stages = entry(key).parent.parent
    stages.mkdir(parents=True, exist_ok=True)
    stages.chmod(0o700)  # entries hold pictures and patient ids
    with replacing(entry(key)) as scratch:
        scratch.touch(0o600)
        with (
            zipfile.ZipFile(scratch, "w") as archive,
            archive.open("value", "w", force_zip64=True) as file,
        ):
            cloudpickle.dump(value, file, protocol=5)  # a user's model may hold a lambda


def cached[T](stage: str, key: str, compute: Callable[[], T], min_seconds: float = 0) -> T:
    """Return the value stored under `key`, computing it first if need be.

    A value that takes under `min_seconds` is cheaper to redo than to keep, and is not stored.
    """
    if found := load(key):
        value, costs = found
        charge(costs)
        return value
    started = time.perf_counter()
    with timed(stage, key) as costs:
        value = compute()
    if time.perf_counter() - started >= min_seconds:
        store(key, (value, costs))
    return value
