"""One pass over image files that finds their faults, their metadata and small pictures."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from covidlib._core.cache import cached
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import file_hash, fingerprint
from covidlib._core.per_image import chunks, map_threads
from covidlib.data.images import open_image, resized

THUMBNAIL = 32
SKETCH = 128  # the side of the grey square in which copies are sought
FROM_HEADERS = ("patient", "view", "age", "sex")  # of DICOM files
COLUMNS = ["width", "height", "channels", "format", "bytes", "thumbnail", "sketch", "sha256"]


def survey(paths: np.ndarray) -> pd.DataFrame:
    """A row per file: `COLUMNS`, `FROM_HEADERS` and its `fault`, if it cannot be read."""
    records = []
    for chunk in chunks(paths, "Reading images"):
        key = fingerprint(describe, chunk)
        records += cached("Reading images", key, partial(map_threads, describe, chunk))
    return pd.DataFrame(records, columns=[*COLUMNS, *FROM_HEADERS, "fault"])


def describe(path: Path) -> dict[str, Any]:
    try:
        return _described(path, fingerprint(path))
    except InputError as error:
        return {"fault": str(error).removeprefix(f"{path}: ")}


@lru_cache(maxsize=4096)  # the floors ask again, in other chunks, for a dataset's subset
def _described(path: Path, content: str) -> dict[str, Any]:
    picture = open_image(path)
    grey = picture.convert("L")
    return {
        "width": picture.width,
        "height": picture.height,
        "channels": picture.info["channels"],
        "format": picture.info["format"],
        "bytes": path.stat().st_size,
        "thumbnail": np.asarray(grey.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)),
        "sketch": sketch(np.asarray(grey)),
        "sha256": file_hash(path),
        **{name: picture.info.get(name, "") for name in FROM_HEADERS},
        "fault": "",
    }


def sketch(image: Any) -> np.ndarray:
    return resized(image, SKETCH, resample=Image.Resampling.LANCZOS)
