"""Examples for the networks that learn anatomy: chests with lung masks, and things that are not."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import skimage.data

from covidlib._core.folds import hold_out
from covidlib._core.per_image import PerImage, transform_cached
from covidlib.data.dataset import Dataset
from covidlib.data.images import read_image, resized
from covidlib.imaging import RegionOfInterest, Resize

# Pictures inside scikit-image's package, so that nothing is downloaded.
PICTURES = (
    "astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png coins.png"
    " grass.png gravel.png horse.png hubble_deep_field.jpg ihc.png moon.png motorcycle_left.png"
    " page.png phantom.png retina.jpg rocket.jpg text.png"
)


class Chests(NamedTuple):
    """X-rays, their lung masks, and each one's hospital and patient group."""

    images: np.ndarray
    masks: np.ndarray
    origins: np.ndarray
    groups: np.ndarray

    def through(self, step: PerImage) -> Chests:
        """The chests after a step on their images. Where it crops them, the masks follow."""
        masks = self.masks
        if isinstance(step, RegionOfInterest):
            pairs = zip(self.masks * np.uint8(255), self.images, strict=True)
            masks = np.array([step.crop(mask, like=image) > 127 for mask, image in pairs])
        return self._replace(images=step.transform(self.images), masks=masks)

    def split(self, share: float, seed: int) -> tuple[Chests, Chests]:
        """The chests to train on, and `share` of the patients to test on."""
        held = hold_out(np.zeros(len(self.groups)), self.groups, share, seed)
        return Chests(*(a[~held] for a in self)), Chests(*(a[held] for a in self))


def mask_files(data: Dataset) -> pd.DataFrame:
    """The rows of `lung_masks` that are X-rays, or all of phantoms, with their `mask` files."""
    if data.synthetic:
        origins = np.where(data.table["group"] % 4, "phantoms", "other phantoms")
        return data.table.assign(origin=origins)
    table = data.table[data.table["label"] == "image"]
    return table.assign(mask=[path.parent.with_name("mask") / path.name for path in table["path"]])


def with_masks(data: Dataset, size: int = 256) -> Chests:
    """The chests of `lung_masks`, or of phantoms."""
    table = mask_files(data)
    images, masks = (
        transform_cached([Resize(size)], table[c].to_numpy()) for c in ("path", "mask")
    )
    return Chests(images, masks > 127, table["origin"].to_numpy(str), table["group"].to_numpy())


def everyday_pictures(half: int, n_crops: int, size: int, seed: int = 0) -> np.ndarray:
    """Random grey crops of one half (0 or 1) of scikit-image's pictures."""
    names, rng, crops = PICTURES.split()[half::2], np.random.default_rng(seed), []
    pictures = [read_image(Path(skimage.data.__file__).with_name(name)) for name in names]
    for number in range(n_crops):
        picture = pictures[number % len(pictures)]
        side = int(min(picture.shape) * rng.uniform(0.4, 1))
        top, left = (rng.integers(length - side + 1) for length in picture.shape)
        crops.append(resized(picture[top : top + side, left : left + side], size))
    return np.stack(crops)


def scrambled(images: np.ndarray, tiles: int = 4, seed: int = 0) -> np.ndarray:
    """Square images with their tiles shuffled: the same greys and textures, but no anatomy."""
    n, side = len(images), images.shape[1] // tiles
    pieces = images.reshape(n, tiles, side, tiles, side).swapaxes(2, 3).reshape(n, -1, side, side)
    order = np.random.default_rng(seed).random((n, tiles**2)).argsort(axis=1)
    pieces = pieces[np.arange(n)[:, None], order].reshape(n, tiles, tiles, side, side)
    return pieces.swapaxes(2, 3).reshape(images.shape)
