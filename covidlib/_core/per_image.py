"""Steps that treat each image alone. They learn nothing, so they cannot leak."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numba
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from covidlib._core.cache import cached
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint
from covidlib._core.progress import progress

CHUNK = 256  # images held, and cached, at a time


class PerImage(TransformerMixin, BaseEstimator):
    """Base of steps whose `transform` takes image files or arrays and needs no fitting."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> np.ndarray:
        return np.stack(map_threads(self.transform_one, X))

    def transform_one(self, image: Any) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def map_threads[T](function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """Map on as many threads as Numba may use; decoders and kernels release the GIL."""
    with ThreadPoolExecutor(numba.get_num_threads()) as pool:
        return list(pool.map(function, items))


def chunks(items: Any, description: str) -> Iterator[Any]:
    for start in progress(range(0, len(items), CHUNK), description):
        yield items[start : start + CHUNK]


def transform_cached(steps: Sequence[PerImage], images: Any) -> np.ndarray:
    """Pass images through `steps` a chunk at a time, so that an interrupted pass resumes."""
    if not steps:
        return images
    name = type(steps[-1]).__name__
    return np.concatenate([_through(steps, chunk) for chunk in chunks(images, name)])


def _through(steps: Sequence[PerImage], chunk: Any) -> np.ndarray:
    if not steps:
        return chunk
    compute = partial(_last_step, steps, chunk)
    return cached(type(steps[-1]).__name__, fingerprint(steps, chunk), compute, min_seconds=0.05)


def _last_step(steps: Sequence[PerImage], chunk: Any) -> np.ndarray:
    return steps[-1].transform(_through(steps[:-1], chunk))


def check_grey(image: np.ndarray, step: object) -> None:
    """Refuse what is no grey image of bytes: floats from 0 to 1 would quietly come out black."""
    if getattr(image, "dtype", None) != np.uint8 or image.ndim != 2:
        raise InputError(
            f"{type(step).__name__} takes grey uint8 images. Put covidlib.imaging.Resize before it."
        )
