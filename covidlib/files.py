"""Where files live, and how they are written without ever being half there."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs

from covidlib.errors import InputError

PACKAGE = Path(__file__).resolve().parent


def data_home() -> Path:
    """The data folder: ``COVIDLIB_DATA``, or the platform's place for user data."""
    folder = os.environ.get("COVIDLIB_DATA") or platformdirs.user_data_dir("covidlib")
    return Path(folder).expanduser().absolute()


def cache_home() -> Path:
    """The cache folder: ``COVIDLIB_CACHE``, or the platform's place for caches."""
    folder = os.environ.get("COVIDLIB_CACHE") or platformdirs.user_cache_dir("covidlib")
    return Path(folder).expanduser().absolute()


def shipped(name: str) -> Path:
    """A file that a wheel holds inside the package and a checkout holds beside it."""
    return PACKAGE / name if (PACKAGE / name).exists() else PACKAGE.parent / name


def book_root() -> Path:
    """The checkout that holds the book: the one we are in, or else the one installed."""
    for folder in (Path.cwd(), *Path.cwd().parents, PACKAGE.parent):
        if (folder / "_toc.yml").exists() and (folder / "book" / "findings").exists():
            return folder
    raise InputError("The book's pages are not part of the package. Run this in a clone.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def copy_together(copies: dict[Path, Path]) -> None:
    """Write every copy in full before any replaces an old file. The last is replaced last."""
    with ExitStack() as stack:
        for source, target in reversed(copies.items()):
            shutil.copyfile(source, stack.enter_context(replacing(target)))
