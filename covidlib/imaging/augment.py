"""Enlarging a training set with randomly moved copies."""

from typing import Any

import cv2
import numpy as np
from skimage.transform import AffineTransform
from sklearn.base import BaseEstimator


class Augment(BaseEstimator):
    """Add copies until there are `factor` times as many images, equally many in each class.

    This is a sampler in imbalanced-learn's sense: in its `Pipeline`, and under a protocol, it
    acts on training images only.

    Parameters
    ----------
    rotation : float
        Degrees either way.
    shift, zoom : float
        Fractions of the image either way. Zooming in crops.
    shear : float
        Radians either way.

    Attributes
    ----------
    sample_indices_ : ndarray
        The original of each resulting image. The originals come first, unchanged.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> more, labels = Augment(factor=2, rotation=10).fit_resample(images, table["label"])
    >>> len(more)
    16
    """

    def __init__(
        self,
        factor: float = 2.4,
        rotation: float = 25,
        shift: float = 0.25,
        shear: float = 0.2,
        zoom: float = 0.2,
        random_state: int = 0,
    ) -> None:
        self.factor = factor
        self.rotation = rotation
        self.shift = shift
        self.shear = shear
        self.zoom = zoom
        self.random_state = random_state

    def fit_resample(self, X: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
        rng, y = np.random.default_rng(self.random_state), np.asarray(y)
        members = [np.flatnonzero(y == label) for label in np.unique(y)]
        each = round(self.factor * len(y) / len(members))
        copies = [np.resize(rng.permutation(rows), max(each - len(rows), 0)) for rows in members]
        self.sample_indices_ = np.concatenate([np.arange(len(y)), *copies])
        images = X[self.sample_indices_]
        for image in images[len(y) :]:
            image[:] = self.moved(image, rng)
        return images, y[self.sample_indices_]

    def moved(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One random copy, mirrored half the time. Edge pixels fill the gaps, as in Keras."""
        size = np.array(image.shape[1::-1])
        turn, slant, *rest = rng.uniform(-1, 1, 6)
        about_centre = AffineTransform(
            scale=(1 + self.zoom * np.array(rest[:2])) * (rng.choice([-1, 1]), 1),
            rotation=np.radians(self.rotation * turn),
            shear=self.shear * slant,
            translation=(size - 1) / 2 + self.shift * size * rest[2:],
        )
        matrix = (AffineTransform(translation=(1 - size) / 2) + about_centre).params[:2]
        return cv2.warpAffine(image, matrix, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
