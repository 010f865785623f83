"""Listing a folder of images, in which subfolders stand for classes and perhaps for splits."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from covidlib._core.errors import InputError
from covidlib.data.images import looks_like_image
from covidlib.data.names import is_negative, is_positive, plain, split_named

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "dicomdir", "@eadir"}
MASK_FOLDER = re.compile(r"(lung|infection|left|right|manual)?(masks?|segmentations?)")
MASK_FILE = re.compile(r"[-_ ]mask\.\w+$", re.IGNORECASE)
PICTURE_FOLDERS = {"images", "imgs"}  # these name no class


def list_folder(root: Path, notes: list[str], by_class: bool = True) -> pd.DataFrame:
    """A row per image: `file`, `label` and `split`. What is passed over is added to `notes`."""
    files = _without_second_copies(root, _image_files(root, notes), notes)
    if not files:
        raise InputError(f"{root} holds no images. Put them in a subfolder for each class.")
    splits = [next(filter(None, map(split_named, file.parent.parts)), "") for file in files]
    folders = [
        [
            part
            for part in file.parent.parts
            if not split_named(part) and plain(part) not in PICTURE_FOLDERS
        ]
        for file in files
    ]
    while by_class and _is_wrapped(folders):
        notes.append(f"Took the folders inside {folders[0][0]}/ as the classes.")
        folders = [parts[1:] for parts in folders]
    labels = [parts[0] if parts else "" for parts in folders]
    return pd.DataFrame(
        {"file": [file.as_posix() for file in files], "label": labels, "split": splits}
    )


def walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, in order and through links, but not around a loop of them."""

    def refuse(error: OSError) -> None:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}). Allow it, or move it."
        )

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        if any((parent, here.resolve()) in visited for parent in here.parents):
            subfolders.clear()
            continue
        visited.add((here, here.resolve()))
        subfolders.sort()
        yield here, subfolders, sorted(names)


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in CLUTTER


def is_mask_folder(name: str) -> bool:
    return bool(MASK_FOLDER.fullmatch(plain(name)))


def _image_files(root: Path, notes: list[str]) -> list[Path]:
    files, masks, others, n_hidden, seen = [], Counter[str](), [], 0, []
    for here, subfolders, names in walk(root):
        folder = here.relative_to(root)
        n_hidden += sum(map(is_clutter, subfolders + names))
        subfolders[:] = [name for name in subfolders if not is_clutter(name)]
        holds_masks = any(map(is_mask_folder, folder.parts))
        if folder.parts and not holds_masks:
            seen.append(folder)
        for name in (name for name in names if not is_clutter(name)):
            if not looks_like_image(here / name):
                others.append((folder / name).as_posix())
            elif holds_masks or MASK_FILE.search(name):
                masks[f"{folder.as_posix()}/"] += 1
            else:
                files.append(folder / name)
    used = {
        parent for folder in {file.parent for file in files} for parent in (folder, *folder.parents)
    }
    empty = [
        f"{folder.as_posix()}/" for folder in seen if folder not in used and folder.parent in used
    ]
    if masks:
        notes.append(f"Passed over {masks.total():,} masks, in {some(list(masks))}.")
    if empty:
        notes.append(
            f"Passed over folders with no readable image, {len(empty):,} in all: {some(empty)}."
        )
    if others:
        notes.append(
            f"Passed over files that are no images, {len(others):,} in all: {some(others)}."
        )
    if n_hidden:
        notes.append(f"Passed over hidden or system files and folders, {n_hidden:,} in all.")
    return files


def _without_second_copies(root: Path, files: list[Path], notes: list[str]) -> list[Path]:
    """Leave out a subfolder that repeats the tree around it, as Kermany's archive has."""
    present = set(files)

    def has_twin(file: Path) -> bool:
        twin = Path(*file.parts[1:])
        return twin in present and (root / twin).stat().st_size == (root / file).stat().st_size

    for top in sorted({file.parts[0] for file in files if len(file.parts) > 2}):
        inside = [file for file in files if file.parts[0] == top]
        if not split_named(top) and all(map(has_twin, inside)):
            notes.append(
                f"Passed over {top}/, whose {len(inside):,} images all stand beside it too."
            )
            files = [file for file in files if file.parts[0] != top]
    return files


def _is_wrapped(folders: list[list[str]]) -> bool:
    """Whether all classes lie in one more folder, as when an archive has been unpacked."""
    if min(map(len, folders)) < 2 or len({parts[0] for parts in folders}) > 1:
        return False
    return not (is_positive(folders[0][0]) or is_negative(folders[0][0]))


def some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )
