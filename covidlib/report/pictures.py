"""Figures made of images."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from covidlib._core.progress import notice
from covidlib.data.dataset import Dataset
from covidlib.report.style import figure

FEWEST_AVERAGED = 10  # a mean of fewer images would show the individual


def gallery(
    images: Mapping[str, np.ndarray],
    alt: str,
    columns: int = 5,
    boxes: Mapping[str, Any] | None = None,
) -> None:
    """Titled images in a grid. `boxes` gives some of them (left, top, right, bottom) fractions."""
    if not images:
        notice(
            f"Nothing to show here: an average of under {FEWEST_AVERAGED} patients would show them."
        )
        return
    columns = min(columns, len(images))
    rows, side = math.ceil(len(images) / columns), min(2.3, 7.5 / columns)
    with figure(alt, rows, columns, (side * columns, (side + 0.35) * rows), squeeze=False) as axes:
        for axis in axes.flat:
            axis.set_axis_off()
        for axis, (title, image) in zip(axes.flat, images.items(), strict=False):
            limits = {"vmin": 0, "vmax": 255} if image.dtype == np.uint8 else {}
            axis.imshow(image, cmap="gray", extent=(0, 1, 1, 0), **limits)
            axis.set_title(title, size=8.5)
            if boxes and title in boxes:
                left, top, right, bottom = boxes[title]
                frame: dict[str, Any] = {"fill": False, "edgecolor": "#E69F00", "lw": 2}
                axis.add_patch(Rectangle((left, top), right - left, bottom - top, **frame))


def with_features(images: Mapping[str, np.ndarray], extractor: Any, name: str) -> None:
    """Images, and beside them each one's vector of features, wrapped into a square."""
    vectors = extractor.transform(list(images.values()))
    side = math.isqrt(vectors.shape[1])
    squares = {
        f"{title}\n{name}": vector[: side**2].reshape(side, side)
        for title, vector in zip(images, vectors, strict=True)
    }
    gallery({**images, **squares}, "Example images and their deep features.", columns=4)


def class_means(data: Dataset, images: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """The average of each class's images, or of `images` made from them. It shows no individual."""
    images = data.sketches if images is None else images
    means = {}
    for label, rows in data.table.groupby("label"):
        if rows["group"].nunique() >= FEWEST_AVERAGED:
            mean = images[rows.index].mean(axis=0)
            means[f"{label}\nmean of {len(rows):,}"] = np.rint(mean).astype(np.uint8)
    return means
