"""Where files live, and how they are written without ever being half there."""

import atexit
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent.parent


def data_home() -> Path:
    """The data folder: ``COVIDLIB_DATA``, or the platform's place for user data."""
    folder = os.environ.get("COVIDLIB_DATA") or platformdirs.user_data_dir("covidlib")
    return Path(folder).expanduser().absolute()


def cache_home() -> Path:
    """The cache folder: ``COVIDLIB_CACHE``, or the platform's place for caches."""
    if folder := os.environ.get("COVIDLIB_CACHE"):
        return Path(folder).expanduser().absolute()
    usual = platformdirs.user_cache_path("covidlib")
    if is_writable(usual):
        return usual
    scratch = tempfile.mkdtemp(prefix="covidlib-cache-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ["COVIDLIB_CACHE"] = scratch  # for later calls, kernels and workers
    print(f"{usual} is read-only. Set COVIDLIB_CACHE to keep work between runs.", file=sys.stderr)
    return Path(scratch)


def is_writable(folder: Path) -> bool:
    """Whether files can be made in `folder`, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def shipped(name: str) -> Path:
    """A file that a wheel holds inside the package and a checkout holds beside it."""
    return PACKAGE / name if (PACKAGE / name).exists() else PACKAGE.parent / name


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        flush(scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Put a file's bytes on the disk, so that a rename cannot outlive them in a power cut."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
