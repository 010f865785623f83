"""Texture features of images that are already decoded."""

from collections.abc import Iterator

import numpy as np
from skimage.util import view_as_blocks

from benchmarks.timing import Comparison, race
from covidlib._core.per_image import map_threads
from covidlib.data import load_dataset
from covidlib.features.exemplars import BINS, TILES, PyramidFeatures, pyramid
from covidlib.imaging import Resize


def pyramid_features() -> Iterator[Comparison]:
    images = Resize(256).transform(load_dataset("covid_ct").paths[::3])
    ours, theirs, *seconds = race(
        lambda: PyramidFeatures().transform(images), lambda: map_threads(vectorised_pyramid, images)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
    work = f"{len(images)} CT slices"
    yield Comparison(
        "Pyramid features", "vectorised scikit-image and NumPy", work, 10, *seconds, "equal to 1e-4"
    )


def vectorised_pyramid(image: np.ndarray) -> np.ndarray:
    rows = []
    for level in pyramid(image):
        # The paper's square pattern, by shifts: also faster than scikit-image's circular one.
        padded, n = np.pad(level, 1), len(level)
        shifts = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
        bits = [
            (padded[i : i + n, j : j + n] >= level).view(np.uint8) << h
            for h, (i, j) in enumerate(shifts)
        ]
        bins = BINS[sum(bits)]
        for size in (n, *TILES):
            blocks, codes = (
                view_as_blocks(a, (size, size)).reshape(-1, size, size) for a in (level, bins)
            )
            numbered = codes[:, 1:-1, 1:-1] + 59 * np.arange(len(codes))[:, None, None]
            counts = np.bincount(numbered.ravel(), minlength=59 * len(codes)).reshape(-1, 59)
            rows.append(
                np.hstack(
                    [counts / np.linalg.norm(counts, axis=1, keepdims=True), _statistics(blocks)]
                )
            )
    return np.concatenate(rows).ravel()


def _statistics(blocks: np.ndarray) -> np.ndarray:
    size, pixels = blocks.shape[1], blocks.reshape(len(blocks), -1)
    n, x, index = size * size, pixels.astype(float), np.arange(1, size + 1)
    mean, low, high = x.mean(axis=1), x.min(axis=1), x.max(axis=1)
    centred = x - mean[:, None]
    squares = centred * centred
    m2, m3, m4 = (
        squares.mean(axis=1),
        (squares * centred).mean(axis=1),
        (squares * squares).mean(axis=1),
    )
    rms = np.sqrt(m2 + mean**2)
    with np.errstate(all="ignore"):
        values = [
            mean,
            np.sqrt(m2),
            rms,
            ((x * np.log(x.clip(1))).sum(axis=1) - n * mean * np.log(rms)) / rms,
        ]
        values += [x @ np.outer(index, index).ravel() / mean - n]
        values += [np.abs(np.diff(blocks.astype(np.int16), axis=1)).sum(axis=(1, 2)) / n]
        values += [np.sqrt(n * (n - 1)) / (n - 2) * m3 / m2**1.5]
        values += [(n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * (m4 / m2**2 - 3) + 6)]
        values += [np.median(pixels, axis=1), low, high, mean / np.sqrt(m2), rms, rms / mean]
        values += [high / rms, high / mean, high / mean, high - low, high - mean]
    return np.nan_to_num(np.column_stack(values), posinf=0, neginf=0)
