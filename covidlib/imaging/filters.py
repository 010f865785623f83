"""Histogram equalisation and noise filters, for uint8 grey images."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import cv2
import numpy as np
import pandas as pd
from skimage.measure import shannon_entropy

from covidlib._core.errors import InputError
from covidlib._core.per_image import PerImage, check_grey, map_threads


class Equalise(PerImage):
    """Histogram equalisation.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> int(Equalise().transform(images).max())
    255
    """

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_grey(image, self)
        return cv2.equalizeHist(image)


class Diffuse(PerImage):
    """Perona and Malik's (1990) anisotropic diffusion: smooths steps well below `edge`.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> bool(Diffuse(n_steps=5).transform(images).std() < images.std())
    True
    """

    def __init__(self, n_steps: int = 10, edge: float = 30, rate: float = 0.2) -> None:
        self.n_steps = n_steps
        self.edge = edge
        self.rate = rate

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_grey(image, self)
        u = image.astype(np.float32)
        for _ in range(self.n_steps):
            down, right = (
                self.rate * d * np.exp(-np.square(d / self.edge))
                for d in (np.diff(u, axis=0), np.diff(u, axis=1))
            )
            u[:-1] += down
            u[1:] -= down
            u[:, :-1] += right
            u[:, 1:] -= right
        return _rounded(u)


def contra_harmonic(image: np.ndarray, order: float = 1.5) -> np.ndarray:
    """``Σ x^(order + 1) / Σ x^order`` over 3 × 3 pixels."""
    powers = image.astype(float) ** order
    return _rounded(cv2.blur(powers * image, (3, 3)) / cv2.blur(powers, (3, 3)).clip(1e-6))


def noise_filters(with_bm3d: bool = False) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """The filters that Ayalew et al. (2022) compare. BM3D's licence makes it an optional extra."""
    if with_bm3d and not find_spec("bm3d"):
        raise InputError('bm3d: it is not installed. In the clone, run: pip install ".[bm3d]"')
    filters: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "mean": partial(cv2.blur, ksize=(3, 3)),
        "contra-harmonic": contra_harmonic,
        "Gaussian": partial(cv2.GaussianBlur, ksize=(5, 5), sigmaX=1),
        "median": partial(cv2.medianBlur, ksize=3),
        "bilateral": partial(cv2.bilateralFilter, d=5, sigmaColor=30, sigmaSpace=2),
        "diffusion": Diffuse().transform_one,
    }
    return filters | ({"BM3D": _bm3d} if with_bm3d else {})


def with_poisson_noise(images: np.ndarray, seed: int = 0) -> np.ndarray:
    """Each grey level taken as a mean count of photons."""
    return _rounded(np.random.default_rng(seed).poisson(images))


def compare_filters(images: np.ndarray, seed: int = 0, with_bm3d: bool = False) -> pd.DataFrame:
    """Each filter's mean entropy in bits and signal-to-noise ratio in dB, under Poisson noise."""
    noisy, clean, rows = with_poisson_noise(images, seed), images.astype(float), {}
    for name, denoise in ({"no filter": np.copy} | noise_filters(with_bm3d)).items():
        restored = np.stack(map_threads(denoise, noisy))
        ratios = (clean**2).sum(axis=(1, 2)) / ((clean - restored) ** 2).sum(axis=(1, 2))
        entropy = np.mean([shannon_entropy(image) for image in restored])
        rows[name] = {"entropy": entropy, "snr": np.mean(10 * np.log10(ratios))}
    return pd.DataFrame(rows).T


def _bm3d(image: np.ndarray) -> np.ndarray:
    return _rounded(import_module("bm3d").bm3d(image / 255, np.sqrt(image.mean()) / 255) * 255)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)
