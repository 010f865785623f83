"""Models that cannot see the disease. A high floor shows that a shortcut exists."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline

from covidlib._core.per_image import PerImage
from covidlib.data.images import FORMATS
from covidlib.data.survey import THUMBNAIL, survey

FLOORS = ("majority", "metadata", "border")
FRAME = 2  # of the thumbnail's 32 pixels, on each side


class FileMetadata(PerImage):
    """Width, height, channels, size in bytes and format of image files. No pixels."""

    def transform(self, X: Any) -> np.ndarray:
        files = survey(np.array([Path(path) for path in X]))
        formats = [files["format"] == name for name in (*FORMATS, "DICOM")]
        return np.column_stack([files[["width", "height", "channels", "bytes"]], *formats]) * 1.0


class BorderPixels(PerImage):
    """The outer frame of image files' thumbnails."""

    def transform(self, X: Any) -> np.ndarray:
        frame = np.ones((THUMBNAIL, THUMBNAIL), bool)
        frame[FRAME:-FRAME, FRAME:-FRAME] = False
        return np.stack(survey(np.array([Path(path) for path in X]))["thumbnail"])[:, frame]


class Recorded(PerImage):
    """What a table says of each image file, such as its view. `facts` is keyed by path."""

    def __init__(self, facts: dict[Path, str]) -> None:
        self.facts = facts

    def transform_one(self, image: Any) -> np.ndarray:
        return np.array([self.facts[Path(image)]])


def floors(seed: int, metadata: bool = True) -> dict[str, Any]:
    """The floors' pipelines. Leave `metadata` out where a mirror has altered the files."""
    forest = {"n_estimators": 60, "min_samples_leaf": 2, "random_state": seed}
    pipelines = {
        "majority": make_pipeline(FileMetadata(), DummyClassifier()),
        "metadata": make_pipeline(FileMetadata(), RandomForestClassifier(**forest)),
        "border": make_pipeline(BorderPixels(), ExtraTreesClassifier(**forest)),
    }
    return {name: pipelines[name] for name in FLOORS if metadata or name != "metadata"}
