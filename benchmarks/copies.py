"""The finder of copies beside a perceptual hash, on real images with planted copies."""

import time
from collections.abc import Iterator
from typing import Any

import cv2
import imagehash
import numba
import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from benchmarks.alterations import ALTERATIONS, altered
from benchmarks.timing import empty_cache
from covidlib.data import load_dataset, read_image
from covidlib.data.copies import SAME_PICTURE, find_alike
from covidlib.data.survey import sketch

PLANTED = 200  # copies in each dataset: half with one alteration, and half with all seven
HASH_DISTANCES = (4, 10)  # of 64 bits: a strict and a lenient setting


def copies() -> Iterator[dict[str, Any]]:
    for name in ("covid_ct", "ozturk_cxr"):  # both have patient ids, which tell a false pair
        data, rng = load_dataset(name), np.random.default_rng(1)
        sources = rng.choice(len(data), PLANTED, replace=False)
        kinds = [[ALTERATIONS[n % 7]] if n % 2 else ALTERATIONS for n in range(PLANTED)]
        planted = [
            sketch(np.asarray(altered(Image.fromarray(read_image(data.paths[source])), kind, rng)))
            for source, kind in zip(sources, kinds, strict=True)
        ]
        sketches = np.concatenate([data.sketches, planted])
        originals = np.r_[np.arange(len(data)), sources]
        patients = data.table["patient"].to_numpy()[originals]
        for method, pairs, seconds in _all_methods(sketches):
            one, other = pairs.T
            is_found = np.isin(
                len(data) + np.arange(PLANTED), other[originals[one] == originals[other]]
            )
            unrelated = np.sort(originals[pairs[patients[one] != patients[other]]])
            yield {
                "dataset": name,
                "method": method,
                "found, one alteration": is_found[1::2].mean(),
                "found, all seven": is_found[::2].mean(),
                "pairs across patients": len(np.unique(unrelated, axis=0)),
                "ms an image": 1000 * seconds / len(sketches),
            }


def _all_methods(sketches: np.ndarray) -> list[tuple[str, np.ndarray, float]]:
    """Each method's pairs, and its seconds on one thread, from images that are decoded already."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    cv2.setNumThreads(1)
    with threadpool_limits(1), empty_cache():
        start = time.perf_counter()
        alike: pd.DataFrame = find_alike(sketches)
        pairs = alike[alike["likeness"] >= SAME_PICTURE][["one", "other"]].to_numpy()
        results = [("ours", pairs, time.perf_counter() - start)]
        start = time.perf_counter()
        distances = _hash_distances(sketches)
        seconds = time.perf_counter() - start
    numba.set_num_threads(threads)
    cv2.setNumThreads(-1)
    for most in HASH_DISTANCES:
        pairs = np.argwhere(np.triu(distances <= most, 1))
        results.append((f"imagehash's pHash, within {most} bits", pairs, seconds))
    return results


def _hash_distances(sketches: np.ndarray) -> np.ndarray:
    """The lesser of the distances to a picture and to its mirror image."""
    pictures = list(map(Image.fromarray, sketches))
    plain, mirrored = (
        np.array([int(str(imagehash.phash(picture)), 16) for picture in side], np.uint64)
        for side in (pictures, map(ImageOps.mirror, pictures))
    )
    return np.minimum(*(np.bitwise_count(plain[:, None] ^ side) for side in (plain, mirrored)))
