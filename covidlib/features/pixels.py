"""The plainest features."""

from typing import Any

import numpy as np

from covidlib._core.per_image import PerImage
from covidlib.data.images import resized


class Pixels(PerImage):
    """Each image as a row of `side` × `side` grey levels, from 0 to 1.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> Pixels(16).transform(images).shape
    (8, 256)
    """

    def __init__(self, side: int = 32) -> None:
        self.side = side

    def transform_one(self, image: Any) -> np.ndarray:
        return resized(image, self.side).ravel() / np.float32(255)
