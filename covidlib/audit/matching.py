"""Telling which image of a dataset each row of somebody's predictions is about."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib.data.dataset import Dataset
from covidlib.data.images import IMAGE_SUFFIXES

UNKNOWN = -1


def match_files(names: pd.Series, data: Dataset, source: Path) -> np.ndarray:
    """Each name's row in the dataset, or `UNKNOWN`.

    A name may come from another machine, so it need only end like the image's path. It may lack
    folders or the extension, and differ in case, as long as it fits one image alone.
    """
    by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, path in enumerate(data.paths):
        for ending in _endings(_parts(str(path))):
            by_ending[ending].append(row)
    files = data.table["file"].tolist()
    exact = {file: row for row, file in enumerate(files)}
    depths = [file.count("/") + 1 for file in files]

    def row_of(name: str) -> int:
        if name in exact:
            return exact[name]
        parts = _parts(name)
        for start in range(len(parts)):
            # Folders above the dataset may differ. Within it, other/1.png is not covid/1.png.
            fitting = by_ending.get(parts[start:], [])
            fitting = [row for row in fitting if start == 0 or len(parts) - start >= depths[row]]
            if len(fitting) > 1:
                raise InputError(
                    f"{source}: {name} could be {files[fitting[0]]} or {files[fitting[1]]}."
                    " Give each file with its folders and its extension."
                )
            if fitting:
                return fitting[0]
        return UNKNOWN

    return names.map({name: row_of(name) for name in names.unique()}).to_numpy(int)


def _parts(name: str) -> tuple[str, ...]:
    name = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return tuple(part for part in name.split("/") if part not in ("", ".", ".."))


def _endings(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    stem, dot, extension = parts[-1].rpartition(".")
    for start in range(len(parts)):
        yield parts[start:]
        if dot + extension in IMAGE_SUFFIXES:
            yield (*parts[start:-1], stem)
