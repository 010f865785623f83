"""Models that cannot see the disease. A high floor shows that a shortcut exists."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from covidlib._core.per_image import PerImage
from covidlib.data.images import FORMATS
from covidlib.data.survey import THUMBNAIL, survey

FLOORS = ("majority", "metadata", "border")
FRAME = 1  # of the thumbnail's 32 pixels, on each side: 12% of the picture


class FileMetadata(PerImage):
    """Width, height, channels and format of image files. Not their size, which follows content."""

    def transform(self, X: Any) -> np.ndarray:
        files = survey(np.array([Path(path) for path in X]))
        formats = [files["format"] == name for name in (*FORMATS, "DICOM")]
        return np.column_stack([files[["width", "height", "channels"]], *formats]) * 1.0


class BorderPixels(PerImage):
    """The outer frame of image files' thumbnails."""

    def transform(self, X: Any) -> np.ndarray:
        thumbnails = survey(np.array([Path(path) for path in X]))["thumbnail"]
        return np.stack(thumbnails)[:, frame_of(THUMBNAIL)]


def frame_of(side: int) -> np.ndarray:
    """The pixels of a square picture that the border floor sees."""
    width, frame = side * FRAME // THUMBNAIL, np.ones((side, side), bool)
    frame[width:-width, width:-width] = False
    return frame


def floors(seed: int, metadata: bool = True) -> dict[str, Any]:
    """The floors' pipelines. Leave `metadata` out where a mirror has altered the files."""
    forest = {
        "n_estimators": 60,
        "min_samples_leaf": 2,
        "bootstrap": True,
        "class_weight": "balanced_subsample",  # "balanced" fails on a class such as 007
        "random_state": seed,
    }
    pipelines = {
        "majority": make_pipeline(FileMetadata(), DummyClassifier()),
        "metadata": make_pipeline(FileMetadata(), RandomForestClassifier(**forest)),
        "border": make_pipeline(BorderPixels(), ExtraTreesClassifier(**forest)),
    }
    return {name: pipelines[name] for name in FLOORS if metadata or name != "metadata"}


def fact_floor() -> Any:
    """A model that is told only one recorded fact, such as the view, as a column of text."""
    one_hot = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(one_hot, LogisticRegression(class_weight="balanced"))
