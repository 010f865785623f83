"""Writing a set of output files: all of them or none, and never over a file that is not ours.

The files are written to a hidden folder. One rename then marks them ready, and they are moved
into place. If that is cut short, the next reader or writer finishes it.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from covidlib._core.errors import InputError
from covidlib._core.files import flush
from covidlib._core.fingerprint import file_hash

HIDDEN = ".covidlib"


def is_ours(path: Path, kind: str) -> bool:
    """Whether this is, to the byte, a file that was written here for a run, a grid or an audit."""
    record = path.parent / HIDDEN / f"{kind}.sha256"
    return record.is_file() and path.is_file() and file_hash(path) in record.read_text()


def discard(path: Path, kind: str) -> None:
    """Remove what an earlier run, grid or audit left, unless it is somebody else's file."""
    if is_ours(path, kind):
        path.unlink()


def check_replaceable(folder: Path, names: Iterable[str], kind: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the outputs.")
    paths = [folder / name for name in names]
    if foreign := [path.name for path in paths if path.exists() and not is_ours(path, kind)]:
        raise InputError(
            f"{folder} already holds {', '.join(foreign)}, which covidlib's {kind} did not write"
            " or which was changed since. Move that away, or name another folder for the outputs."
        )


def claim(folder: Path, files: Iterable[Path], kind: str) -> None:
    """Record that these files' contents may be replaced when they stand in `folder`."""
    (folder / HIDDEN).mkdir(parents=True, exist_ok=True)
    with (folder / HIDDEN / f"{kind}.sha256").open("a") as record:
        record.writelines(f"{file_hash(path)}\n" for path in files)


@contextmanager
def writing(folder: Path, kind: str) -> Iterator[Path]:
    """As `all_or_nothing`, for a user's folder, in which only our own files may be replaced."""
    with all_or_nothing(folder) as draft:
        yield draft
        check_replaceable(folder, [path.name for path in draft.iterdir()], kind)
        claim(folder, draft.iterdir(), kind)


@contextmanager
def all_or_nothing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its entries replace those of `folder`."""
    draft = folder / HIDDEN / "draft"
    draft.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / HIDDEN / "lock"):
        _move_into_place(folder)
        shutil.rmtree(draft, ignore_errors=True)  # left by a writer that was killed
        draft.mkdir()
        try:
            yield draft
            for path in filter(Path.is_file, draft.rglob("*")):
                flush(path)
            draft.rename(draft.with_name("ready"))
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _move_into_place(folder)


def finish_writing(folder: Path) -> None:
    """Call this before reading a folder, in case its last writer was killed."""
    if (folder / HIDDEN / "ready").is_dir():
        with FileLock(folder / HIDDEN / "lock"):
            _move_into_place(folder)


def _move_into_place(folder: Path) -> None:
    ready = folder / HIDDEN / "ready"
    if not ready.is_dir() or ready.is_symlink():
        return
    for new in sorted(ready.iterdir()):
        if new.is_dir():
            shutil.rmtree(folder / new.name, ignore_errors=True)
        new.replace(folder / new.name)
    ready.rmdir()
