"""The one image reader: any supported file becomes 8-bit pixels, the right way up."""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from covidlib._core.errors import InputError
from covidlib.data.dicom import is_dicom, read_dicom
from covidlib.data.pixels import MAX_PIXELS, check_single_picture, to_uint8
from covidlib.data.tiff import Page, is_tiff, main_page, read_deep_tiff

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".dcm", ".dicom"}
# Taken for images so that they are refused by name, where passing over them would lose cases.
UNSUPPORTED_SUFFIXES = {".gif", ".heic", ".avif", ".jp2", ".nii", ".nrrd", ".mha", ".mhd"}


def read_image(path: str | os.PathLike[str], rgb: bool = False) -> np.ndarray:
    """Read a PNG, JPEG, TIFF, BMP, WebP or DICOM file, whatever its extension says.

    Returns
    -------
    ndarray of uint8
        Height × width, or height × width × 3 with `rgb`.
    """
    return np.array(open_image(Path(path)).convert("RGB" if rgb else "L"))


def resized(
    image: Any, size: int, rgb: bool = False, resample: Image.Resampling = Image.Resampling.BICUBIC
) -> np.ndarray:
    """An image file or array as a square. Like MATLAB's ``imresize``, this antialiases."""
    if isinstance(image, str | os.PathLike):
        picture = open_image(Path(image))
    else:
        picture = Image.fromarray(to_uint8(np.asarray(image)))
    if not rgb:
        picture = picture.convert("L")
    return np.array(picture.resize((size, size), resample).convert("RGB" if rgb else "L"))


def looks_like_image(path: Path) -> bool:
    """Whether a file's extension or its first bytes are an image's."""
    if Path(path.name.lower().removesuffix(".gz")).suffix in IMAGE_SUFFIXES | UNSUPPORTED_SUFFIXES:
        return True
    try:
        if path.is_file() and not (is_dicom(path) or is_tiff(path)):
            Image.open(path, formats=FORMATS).close()
    except Image.DecompressionBombError:
        return True
    except OSError:
        return False
    return path.is_file()


def open_image(path: Path) -> Image.Image:
    """Decode to mode L or RGB. ``info`` gets the file's ``format`` and ``channels``."""
    try:
        if is_dicom(path):
            return read_dicom(path)
        page = main_page(path) if is_tiff(path) else Page(0, is_plain=True)
        return (
            _read_picture(path, page.index) if page.is_plain else read_deep_tiff(path, page.index)
        )
    except FileNotFoundError:
        problem = "no such file; correct the path"
    except UnidentifiedImageError:
        problem = "not a PNG, JPEG, TIFF, BMP, WebP or DICOM image; convert or remove it"
    except (IsADirectoryError, PermissionError) as error:
        problem = f"cannot be opened ({error.strerror}); correct the path or its permissions"
    except Image.DecompressionBombError:
        problem = f"over the limit of {MAX_PIXELS:,} pixels; scale it down"
    except InputError as error:
        problem = str(error)
    except MemoryError:
        raise
    except Exception as error:  # decoders raise many types for a damaged file
        problem = f"cannot be decoded ({str(error).strip()[:200]}); replace or remove it"
    raise InputError(f"{path}: {problem}")


def _read_picture(path: Path, page: int) -> Image.Image:
    # Given a path, Pillow maps a plain TIFF into memory and scrambles it if it is rotated.
    with path.open("rb") as stream, Image.open(stream, formats=FORMATS) as file:
        file.seek(page)
        # A camera's MPO is a JPEG with a preview attached, and a TIFF's pages are counted already.
        frames = 1 if file.format in ("MPO", "TIFF") else getattr(file, "n_frames", 1)
        check_single_picture(*file.size, frames)
        info: dict[Any, Any] = {"format": file.format, "channels": len(file.getbands())}
        picture: Image.Image = file
        if info["channels"] != 1 and any(";16" in str(tile.args) for tile in file.tile):
            picture = _read_deep_colour(path, file)
        picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        picture = Image.fromarray(to_uint8(np.asarray(picture)))
    elif picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    picture = picture if picture.mode == "L" else picture.convert("RGB")
    picture.info = info  # a PNG's own text could pass for a patient id
    return picture


def _read_deep_colour(path: Path, file: Image.Image) -> Image.Image:
    """Pillow keeps only the high byte of 16-bit colour, which turns 12-bit pictures black."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise OSError("damaged 16-bit data")
    picture = Image.fromarray(to_uint8(pixels))
    if "A" in file.getbands():
        picture.putalpha(ImageOps.exif_transpose(file).getchannel("A"))
    return picture
