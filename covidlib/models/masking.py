"""Keeping or hiding the lungs, as a segmenter finds them or as a dataset gives them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from covidlib._core.errors import check_choice
from covidlib._core.per_image import PerImage
from covidlib.data.images import resized


class KeepLungs(PerImage):
    """Black out all but the lungs, or for a control all but something else.

    Parameters
    ----------
    segmenter : FrozenEstimator
        A fitted `SegNet`. Images of another size than it knows are resized for it.
    keep : {"lungs", "outside", "mask", "outside_box", "cropped"}
        The first two both show the lungs' outline. ``mask`` shows that alone, and
        ``outside_box`` hides it too, under the rectangle around both lungs. ``cropped`` is
        ``lungs``, with that rectangle stretched to fill the picture.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> from sklearn.frozen import FrozenEstimator
    >>> from covidlib.models import SegNet
    >>> segmenter = FrozenEstimator(SegNet(width=4, epochs=1).fit(images, masks))
    >>> KeepLungs(segmenter).transform(images).shape
    (8, 64, 64)
    """

    def __init__(self, segmenter: Any, keep: str = "lungs") -> None:
        self.segmenter = segmenter
        self.keep = keep

    def transform(self, X: Any) -> np.ndarray:
        X, side = np.asarray(X), self.segmenter.image_shape_[0]
        found = self.segmenter.predict(np.stack([resized(image, side) for image in X]))
        masks = found * np.uint8(255)
        return np.stack([_kept(*pair, self.keep) for pair in zip(X, masks, strict=True)])


class KnownLungs(PerImage):
    """As `KeepLungs`, for image files whose true masks are known.

    Parameters
    ----------
    masks : mapping
        The mask's file for each image's file.
    steps : sequence of steps
        What each image passes through first, starting with `Resize`. None of them may crop it.

    Examples
    --------
    >>> from covidlib.data import write_phantoms
    >>> from covidlib.imaging import Resize
    >>> table = write_phantoms(n_patients=2, size=64)
    >>> masks = dict(zip(table["path"], table["mask"]))
    >>> KnownLungs(masks, [Resize(32)]).transform(table["path"]).shape
    (8, 32, 32)
    """

    def __init__(
        self, masks: Mapping[Path, Path], steps: Sequence[PerImage], keep: str = "lungs"
    ) -> None:
        self.masks = masks
        self.steps = steps
        self.keep = keep

    def transform_one(self, image: Any) -> np.ndarray:
        mask = self.masks[Path(image)]
        for step in self.steps:
            image = step.transform_one(image)
        return _kept(image, mask, self.keep)


def _kept(image: np.ndarray, mask: np.ndarray | Path, keep: str) -> np.ndarray:
    check_choice("keep", keep, ["lungs", "outside", "mask", "outside_box", "cropped"])
    lungs = resized(mask, len(image)) > 127
    left, top, width, height = box = cv2.boundingRect(lungs.view(np.uint8))
    if keep == "outside":
        return image * ~lungs
    if keep == "mask":
        return lungs * np.uint8(255)
    if keep == "outside_box":
        return cv2.rectangle(image.copy(), box, (0,), cv2.FILLED)
    if keep == "cropped" and lungs.any():
        return resized((image * lungs)[top : top + height, left : left + width], len(image))
    return image * lungs
