"""Histograms of oriented gradients."""

import cv2
import numpy as np
from skimage.feature import hog

from covidlib._core.per_image import PerImage


class HOG(PerImage):
    """Dalal and Triggs's (2005) descriptor of an image at 64 × 128: 7 × 15 × 36 = 3780 values.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> HOG().transform(images).shape
    (8, 3780)
    """

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return self._hog(image, visualize=False)

    def picture(self, image: np.ndarray) -> np.ndarray:
        return np.sqrt(self._hog(image, visualize=True)[1])

    @staticmethod
    def _hog(image: np.ndarray, visualize: bool) -> np.ndarray:
        window = cv2.resize(image, (64, 128), interpolation=cv2.INTER_AREA).astype(np.float32)
        return hog(window, 9, (8, 8), (2, 2), block_norm="L2-Hys", visualize=visualize)
