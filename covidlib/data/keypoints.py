"""SIFT keypoints (Lowe 2004): which pictures may be copies, and how one lies on another."""

import math
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors

from covidlib._core.progress import progress

KEYPOINTS = 200  # at most, of each picture
NEIGHBOURS, VOTES = 8, 3  # of each descriptor: how many are looked at, and how many get its vote
SUSPECTS = 4  # of each picture
FEWEST_MATCHES = 6
LARGEST_ZOOM = 3
# A descriptor has 4 × 4 cells of 8 directions. A mirror reverses the rows and the directions.
MIRRORED = np.roll(np.arange(128).reshape(4, 4, 8)[::-1, :, ::-1], 1, axis=2).ravel()


class Keypoints(NamedTuple):
    positions: np.ndarray
    descriptors: np.ndarray


def keypoints(sketch: np.ndarray) -> Keypoints:
    equalised = cv2.createCLAHE(3.0, (4, 4)).apply(sketch)  # brings out texture in flat X-rays
    sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02)
    points, descriptors = sift.detectAndCompute(equalised, None)
    if descriptors is None:
        return Keypoints(np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8))
    # Square roots match better (Arandjelović and Zisserman 2012), and bytes save memory.
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    positions = np.asarray(cv2.KeyPoint.convert(points))
    return Keypoints(positions, (512 * roots).clip(max=255).astype(np.uint8))


def suspects(pictures: list[Keypoints], others: list[Keypoints] | None = None) -> np.ndarray:
    """Pairs of each picture with the few `others`, or other pictures, that are most like it."""
    queries, askers = _pooled(pictures)
    index, owners = (queries, askers) if others is None else _pooled(others)
    asking, found, weights = _votes(queries, index)
    one, other = askers[asking], owners[found]
    counted = (one != other) | (others is not None)
    shape = len(pictures), len(others or pictures)
    tally = coo_array((weights[counted], (one[counted], other[counted])), shape).tocsr()
    pairs = []
    for picture, (start, stop) in enumerate(pairwise(tally.indptr)):
        best = np.argsort(-tally.data[start:stop], kind="stable")[:SUSPECTS]
        pairs += [(picture, suspect) for suspect in tally.indices[start:stop][best]]
    table = np.array(pairs, int).reshape(-1, 2)
    return np.unique(np.sort(table), axis=0) if others is None else table


def _pooled(pictures: list[Keypoints]) -> tuple[np.ndarray, np.ndarray]:
    """All descriptors, each averaged with its mirror image so that one search finds both."""
    halves = [p.descriptors[:, :64] // 2 + p.descriptors[:, MIRRORED[:64]] // 2 for p in pictures]
    owners = np.repeat(np.arange(len(pictures), dtype=np.int32), [len(half) for half in halves])
    return np.concatenate(halves), owners


def _votes(queries: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of `queries`, their nearest rows of `index`, and how far each stands out as near.

    Only descriptors that have the same nearest centre are compared. That misses some matches, but
    a copy has many.
    """
    votes = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    if len(queries) and len(index):
        centres = index[:: max(math.isqrt(len(index)), 500)]
        index_cells = _cells(index, centres)
        query_cells = index_cells if queries is index else _cells(queries, centres)
        itself = int(queries is index)  # a descriptor's nearest is then its own row
        for cell in progress(sorted(query_cells.keys() & index_cells.keys()), "Searching"):
            asking, members = query_cells[cell], index_cells[cell]
            search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + itself, len(members)))
            search.fit(index[members].astype(np.float32))
            distances, nearest = search.kneighbors(queries[asking].astype(np.float32))
            weights = (1 - distances / distances[:, -1:].clip(1)) ** 2
            nearest, weights = nearest[:, : VOTES + itself], weights[:, : VOTES + itself]
            rows = np.repeat(asking, nearest.shape[1])
            votes.append((rows, members[nearest].ravel(), weights.ravel().astype(np.float32)))
    asking, found, weights = map(np.concatenate, zip(*votes, strict=True))
    return asking, found, weights


def _cells(descriptors: np.ndarray, centres: np.ndarray) -> dict[int, np.ndarray]:
    """The rows that are nearest to each centre."""
    blocks = np.array_split(descriptors, len(descriptors) // 100_000 + 1)
    floats = centres.astype(np.float32)
    nearest = np.concatenate(
        [pairwise_distances_argmin(b.astype(np.float32), floats) for b in blocks]
    )
    members = pd.Series(nearest).groupby(nearest).indices
    return {cell: rows.astype(np.int32) for cell, rows in members.items()}


def alignment(one: Keypoints, other: Keypoints) -> np.ndarray | None:
    """The affine map from one picture onto the other, perhaps mirrored, if matches agree."""
    if min(len(one.positions), len(other.positions)) < FEWEST_MATCHES:
        return None
    best, most = None, FEWEST_MATCHES - 1
    for descriptors in (one.descriptors, one.descriptors[:, MIRRORED]):
        own, theirs = _matches(descriptors, other.descriptors)
        if len(own) <= most:
            continue
        warp, agreeing = cv2.estimateAffine2D(
            one.positions[own], other.positions[theirs], ransacReprojThreshold=1.5, maxIters=300
        )
        if warp is not None and agreeing.sum() > most and _is_plausible(warp):
            best, most = warp, agreeing.sum()
    return best


def _matches(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that are each other's nearest, and clearly nearer than the runner-up."""
    a, b, rows = one.astype(np.float32), other.astype(np.float32), np.arange(len(one))
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    nearest = squared.argmin(axis=1)
    is_mutual = squared.argmin(axis=0)[nearest] == rows
    least = squared[rows, nearest]
    squared[rows, nearest] = np.inf
    kept = is_mutual & (least < 0.8**2 * squared.min(axis=1))
    return rows[kept], nearest[kept]


def _is_plausible(warp: np.ndarray) -> bool:
    if not np.isfinite(warp).all():
        return False
    most, least = np.linalg.svd(warp[:, :2], compute_uv=False)
    return bool(least > 1 / LARGEST_ZOOM and most < LARGEST_ZOOM)
