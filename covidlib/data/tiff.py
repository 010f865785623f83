"""TIFF files, whose previews and sample types Pillow misreads."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps

from covidlib._core.errors import InputError
from covidlib.data.pixels import check_single_picture, to_uint8

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MINISWHITE, MINISBLACK, RGB = 0, 1, 2  # photometric interpretations


class Page(NamedTuple):
    index: int  # type: ignore[assignment]
    is_plain: bool  # of unsigned bytes or less, which Pillow reads well


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def main_page(path: Path) -> Page:
    """The one page that is no preview: not marked as one, nor half the largest's size or less."""
    with tifffile.TiffFile(path) as file:
        pages = [page.aspage() for page in file.pages]
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
        largest = max(pages, key=lambda page: page.imagewidth)
        frames = sum(page.imagedepth for page in pages if 2 * page.imagewidth > largest.imagewidth)
        check_single_picture(largest.imagewidth, largest.imagelength, frames)
        return Page(largest.index, largest.dtype in (np.uint8, bool))


def read_deep_tiff(path: Path, index: int) -> Image.Image:
    with tifffile.TiffFile(path) as file:
        page = file.pages[index].aspage()
        if page.photometric not in (MINISWHITE, MINISBLACK, RGB):
            raise InputError(
                f"a TIFF of {page.bitspersample} bits in neither grey nor RGB; convert it"
            )
        pixels = page.asarray()
        orientation = page.tags.valueof(ExifTags.Base.Orientation, 1)
    if "S" in page.axes:
        samples = np.moveaxis(pixels, page.axes.index("S"), -1)
        pixels = samples[..., :3] if page.photometric == RGB else samples[..., 0]
        if page.extrasamples[:1] in ((1,), (2,)):  # transparency: what it hides is black
            pixels[samples[..., -1] == 0] = 0
    if pixels.dtype == np.int8:
        pixels = (pixels.astype(np.int16) + 128).astype(np.uint8)
    if page.photometric == MINISWHITE:
        white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else 0
        pixels = white - pixels.astype(float)
    picture = Image.fromarray(to_uint8(pixels))
    picture.getexif()[ExifTags.Base.Orientation] = int(orientation)
    picture = ImageOps.exif_transpose(picture)
    picture.info = {"format": "TIFF", "channels": page.samplesperpixel}
    return picture
