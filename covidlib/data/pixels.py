"""Rules that hold for pixels from any file format."""

import numpy as np

from covidlib._core.errors import InputError

MAX_PIXELS = 64_000_000
WIDENINGS = (257, 256, 16, 4095 / 255, 1, 1 / 255)  # how 8-bit pictures get into deeper files


def check_single_picture(width: int, height: int, frames: int) -> None:
    """Refuse, from the header alone, what is too large or is not one picture."""
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{width} × {height} is over the limit of {MAX_PIXELS:,} pixels; scale it down"
        )
    if frames > 1:
        raise InputError(f"a volume of {frames} frames; save the slices you want, one to a file")


def to_uint8(pixels: np.ndarray) -> np.ndarray:
    """Undo an exact widening from 8 bits; otherwise stretch the picture's own range to 0–255.

    A 16-bit file often holds only 12 bits, so its type says nothing about where white is.
    """
    if pixels.dtype == np.uint8:
        return pixels
    values = pixels.astype(np.float32)
    if not np.isfinite(values).all():
        raise InputError("some pixels are NaN or infinite; replace them with numbers")
    low, high = values.min(), values.max()
    for factor in WIDENINGS:
        if low >= 0 and 32 <= high / factor < 255.5:
            narrow = np.rint(values / factor)
            if np.abs(narrow * factor - values).max() < min(1, factor / 10):
                return narrow.astype(np.uint8)
    if high == low:
        return np.full(values.shape, 128, np.uint8)
    return np.rint((values - low) * (255 / (high - low))).astype(np.uint8)
