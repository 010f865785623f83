"""Finding the files that a table names."""

import functools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from covidlib.data.folders import is_clutter, is_mask_folder, walk
from covidlib.data.images import IMAGE_SUFFIXES

DEEPEST = 3  # folders below the table in which its images are sought


def locate(names: list[str], root: Path) -> dict[str, list[Path]]:
    """The files that each name could mean: in `root`, or else its `images/`, or else further down.

    A name may lack its extension, and differ in case as it may on Windows.
    """
    entries = functools.cache(_entries)
    by_directory = defaultdict(list)
    for name in filter(None, dict.fromkeys(names)):
        by_directory[os.path.dirname(name)].append(name)  # noqa: PTH120, as a Path is slow to make
    for folders in ([root], [root / "images"], _subfolders(root)):
        found = defaultdict(list)
        for folder in folders:
            for directory, inside in by_directory.items():
                if present := entries(folder / directory):
                    for name in inside:
                        base = name.rpartition("/")[2]
                        fitting = present.get(_key(base), [])
                        for file in [base] if base in fitting else fitting:
                            found[name].append(folder / directory / file)
        if found:
            return found
    return {}


def _subfolders(root: Path) -> Iterator[Path]:
    for here, subfolders, _ in walk(root):
        is_deepest = len(here.relative_to(root).parts) >= DEEPEST
        subfolders[:] = [
            name
            for name in subfolders
            if not (is_deepest or is_clutter(name) or is_mask_folder(name))
            and os.access(here / name, os.R_OK)
        ]
        yield here


def _entries(folder: Path) -> dict[str, list[str]]:
    """A folder's files, by name and, for images, by name without the extension."""
    entries = defaultdict(list)
    with suppress(OSError, ValueError), os.scandir(folder) as listing:
        for name in sorted(entry.name for entry in listing if entry.is_file()):
            stem, dot, extension = name.rpartition(".")
            entries[_key(name)].append(name)
            if dot + extension.lower() in IMAGE_SUFFIXES:
                entries[_key(stem)].append(name)
    return entries


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
