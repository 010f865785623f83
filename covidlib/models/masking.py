"""Keeping or hiding what a segmenter takes for the lungs."""

from typing import Any

import cv2
import numpy as np

from covidlib._core.errors import InputError
from covidlib._core.per_image import PerImage
from covidlib.data.images import resized


class KeepLungs(PerImage):
    """Black out all but the lungs, or for a control all but something else.

    Parameters
    ----------
    segmenter : FrozenEstimator
        A fitted `SegNet`. Images of another size than it knows are resized for it.
    keep : {"lungs", "outside", "mask", "outside_box"}
        The first two both show the lungs' outline. ``mask`` shows that alone, and
        ``outside_box`` hides it too, under the rectangle around both lungs.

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
        lungs = np.stack([resized(mask * np.uint8(255), X.shape[1]) > 127 for mask in found])
        match self.keep:
            case "lungs":
                return X * lungs
            case "outside":
                return X * ~lungs
            case "mask":
                return lungs * np.uint8(255)
            case "outside_box":
                return np.stack(list(map(_without_box, X, lungs)))
        raise InputError(f"keep must be lungs, outside, mask or outside_box, not {self.keep!r}.")


def _without_box(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.rectangle(image.copy(), cv2.boundingRect(mask.view(np.uint8)), (0,), cv2.FILLED)
