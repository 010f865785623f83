"""The step that turns files into grey images of one size."""

from typing import Any

import numpy as np

from covidlib._core.per_image import PerImage
from covidlib.data.images import resized


class Resize(PerImage):
    """Read images and make them grey squares of `size` pixels, by bicubic interpolation.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> Resize(32).transform(images).shape
    (8, 32, 32)
    """

    def __init__(self, size: int = 224) -> None:
        self.size = size

    def transform_one(self, image: Any) -> np.ndarray:
        return resized(image, self.size)
