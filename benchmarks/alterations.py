"""What happens to a picture on its way from one dataset into another."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

ALTERATIONS = ("mirrored", "turned", "cropped", "equalised", "padded", "captioned", "re-saved")


def altered(picture: Image.Image, kinds: Sequence[str], rng: np.random.Generator) -> Image.Image:
    """A copy of a grey picture, with each of `kinds` done to it by a random amount."""
    picture = picture.copy()
    if "mirrored" in kinds:
        picture = ImageOps.mirror(picture)
    if "turned" in kinds:
        picture = picture.rotate(rng.uniform(-15, 15), Image.Resampling.BILINEAR)
    if "cropped" in kinds:
        lost = rng.uniform(0.05, 0.2, 2) * picture.size
        corner = rng.random(2) * lost
        picture = picture.crop((*corner, *(corner + picture.size - lost)))
    if "equalised" in kinds:
        picture = ImageOps.equalize(picture)
    if "padded" in kinds:
        margins = rng.uniform(0, 0.2, 4) * np.tile(picture.size, 2)
        picture = ImageOps.expand(picture, tuple(map(int, margins)), int(rng.choice([0, 255])))
    if "captioned" in kinds:
        place = 0.05 * picture.width, rng.choice([0.03, 0.88]) * picture.height
        look = {"font_size": 0.07 * picture.height, "stroke_width": 1, "stroke_fill": 0}
        ImageDraw.Draw(picture).text(place, "Fig. 2 Day 7 PORTABLE", 255, **look)
    if "re-saved" in kinds:
        side, file = int(rng.integers(160, 400)), io.BytesIO()
        smaller = ImageOps.contain(picture, (side, side), Image.Resampling.BILINEAR)
        smaller.save(file, "JPEG", quality=int(rng.integers(50, 90)))
        picture = Image.open(file)
    return picture
