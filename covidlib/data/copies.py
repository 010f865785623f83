"""Finding the same picture twice, though mirrored, turned, cropped, padded, relit or captioned.

Keypoints propose, and pixels decide. One search over all images' keypoints gives each image a
few suspects. A suspect is then laid over it, and the fine detail in their middles is compared,
where no margin or burnt-in letter can make two pictures alike.
"""

from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from covidlib._core.cache import cached
from covidlib._core.fingerprint import fingerprint
from covidlib._core.per_image import chunks, map_threads
from covidlib.data.keypoints import Keypoints, alignment, keypoints, suspects

SAME_PICTURE = 0.94  # the likeness of copies
SAME_SCENE = 0.87  # and of pictures that must stay together, such as neighbouring CT slices
MIDDLE = 0.64  # of a side: what a crop of a fifth leaves in any case
TILES = 6  # a side, over the middle
FEWEST_TILES = 4
FLAT = 0.02  # a tile with less variance of detail than this shows nothing


def find_alike(sketches: np.ndarray, others: np.ndarray | None = None) -> pd.DataFrame:
    """Pairs of rows, `one` and `other`, whose `likeness` is `SAME_SCENE` or more.

    With `others`, `other` is a row of those. Many copies of one picture give enough pairs to link
    them, not every pair.
    """
    key = fingerprint(find_alike, sketches, others)
    return cached("Finding copies", key, partial(_find_alike, sketches, others))


def _find_alike(sketches: np.ndarray, others: np.ndarray | None) -> pd.DataFrame:
    own_points = _all_keypoints(sketches)
    if others is None:
        others, other_points = sketches, own_points
        pairs = suspects(own_points)
    else:
        other_points = _all_keypoints(others)
        pairs = suspects(own_points, other_points)

    def compare(pair: np.ndarray) -> float:
        one, other = pair
        onto_other = alignment(own_points[one], other_points[other])
        return 0 if onto_other is None else likeness(sketches[one], others[other], onto_other)

    values = [
        v for chunk in chunks(pairs, "Comparing pictures") for v in map_threads(compare, chunk)
    ]
    table = pd.DataFrame(pairs, columns=["one", "other"]).assign(likeness=np.array(values, float))
    return table[table["likeness"] >= SAME_SCENE]


def _all_keypoints(sketches: np.ndarray) -> list[Keypoints]:
    found = []
    for chunk in chunks(sketches, "Finding keypoints"):
        key = fingerprint(keypoints, chunk)
        found += cached("Finding copies", key, partial(map_threads, keypoints, chunk))
    return found


def likeness(one: np.ndarray, other: np.ndarray, onto_other: np.ndarray) -> float:
    """The correlation of two pictures' fine detail, as the median over tiles of their middle."""
    # Compared at the size of the smaller, which holds less detail.
    if abs(np.linalg.det(onto_other[:, :2])) < 1:
        one, other, onto_other = other, one, cv2.invertAffineTransform(onto_other)
    middle, overlay = _overlaid(one.astype(np.float32), other.astype(np.float32), onto_other)
    # Giving one the other's grey levels, rank by rank, undoes equalisation and windowing.
    relit = np.empty(middle.size, np.float32)
    relit[np.argsort(middle, axis=None, kind="stable")] = np.sort(overlay, axis=None)
    raw, x, y = (_detail(p, 0.8, 1.6) for p in (middle, relit.reshape(middle.shape), overlay))
    xx, yy, xy = _tiles(x * x), _tiles(y * y), _tiles(x * y)
    shows_detail = np.min([_tiles(raw * raw), xx, yy], axis=0) > FLAT
    # Where both were blanked by a mask, its outline would make any two pictures alike.
    is_telling = shows_detail & (_tiles(((middle < 1) & (overlay < 1)).astype(np.float32)) < 0.02)
    if shows_detail.mean() < 0.5 or is_telling.sum() < FEWEST_TILES:
        return 0
    return float(np.median(xy[is_telling] / np.sqrt(xx[is_telling] * yy[is_telling])))


def _overlaid(
    one: np.ndarray, other: np.ndarray, onto_other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The part of `one` that shows the middle of `other`, and that middle laid exactly over it."""
    side, zoom = len(one), np.sqrt(abs(np.linalg.det(onto_other[:, :2])))
    centre = cv2.invertAffineTransform(onto_other) @ [side / 2, side / 2, 1]
    size = int(MIDDLE * side / zoom)
    left, top = np.clip(np.rint(centre - size / 2).astype(int), 0, side - size)
    middle = one[top : top + size, left : left + size]
    warp = onto_other @ [[1, 0, left], [0, 1, top], [0, 0, 1]]

    def overlay(warp: np.ndarray, interpolation: int) -> np.ndarray:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            other, warp, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    # Keypoints place it to about a pixel, which is too rough for fine detail.
    rough, five_steps = overlay(warp, cv2.INTER_LINEAR), (cv2.TERM_CRITERIA_COUNT, 5, 0)
    with suppress(cv2.error):  # raised where the two have nothing in common
        unmoved, everywhere = np.eye(2, 3, dtype=np.float32), np.ones(middle.shape, np.uint8)
        _, nudge = cv2.findTransformECC(
            _even(middle), _even(rough), unmoved, cv2.MOTION_AFFINE, five_steps, everywhere, 1
        )
        warp = warp @ np.vstack([nudge, [0, 0, 1]])
    return middle, overlay(warp, cv2.INTER_LANCZOS4)


def _detail(picture: np.ndarray, finest: float, coarsest: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), finest) - cv2.GaussianBlur(picture, (0, 0), coarsest)


def _even(picture: np.ndarray) -> np.ndarray:
    """Detail with the same contrast everywhere, so that no single edge decides the fit."""
    detail = _detail(picture, 1, 3)
    return detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 4) + 0.3)


def _tiles(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (TILES, TILES), interpolation=cv2.INTER_AREA)


def connected_groups(pairs: pd.DataFrame, *identities: pd.Series) -> np.ndarray:
    """Number the groups of rows that are linked by a pair, or share a non-empty identity."""
    links = [pairs[["one", "other"]].to_numpy()]
    for identity in identities:
        rows = np.flatnonzero(identity != "")
        first = pd.Series(rows).groupby(identity.to_numpy()[rows]).transform("first")
        links.append(np.column_stack([rows, first]))
    ends, n_rows = np.concatenate(links).T, len(identities[0])
    graph = coo_array((np.ones(ends.shape[1], bool), ends), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]
