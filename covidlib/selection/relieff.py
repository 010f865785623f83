"""ReliefF feature weights."""

from typing import Any, Self

import numpy as np

from covidlib.selection.base import Selector
from covidlib.selection.manhattan import manhattan_distances, weighted_differences


class ReliefF(Selector):
    """Keep the features that differ more from near misses than from near hits (Kononenko 1994).

    Parameters
    ----------
    n_neighbors : int
        Neighbours taken from each class.
    regression : bool
        Run RReliefF on the class numbers, as MATLAB's ``relieff`` does given numeric labels.

    Attributes
    ----------
    feature_importances_ : ndarray
        The weights. Features with a positive weight are kept.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ReliefF().fit(X, y).feature_importances_.round(2).tolist()
    [0.14, 0.12, 0.36, 0.38]
    """

    def __init__(self, n_neighbors: int = 10, regression: bool = False) -> None:
        self.n_neighbors = n_neighbors
        self.regression = regression

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._validated(X, y)
        span = np.ptp(X, axis=0).astype(float)
        scale = np.divide(1, span, out=np.zeros_like(span), where=span > 0)
        distances = manhattan_distances(X, scale)
        np.fill_diagonal(distances, np.inf)
        vote = _regression_votes if self.regression else _class_votes
        votes = vote(distances, y, self.n_neighbors)
        self.feature_importances_ = weighted_differences(X, votes) * scale
        self.support_ = self.feature_importances_ > 0
        return self


def _class_votes(distances: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    """What each pair's difference adds to a weight: hits count against, misses by their prior."""
    votes, priors = np.zeros_like(distances), np.bincount(y) / len(y)
    for own, other in np.ndindex(len(priors), len(priors)):
        rows, columns = np.flatnonzero(y == own), np.flatnonzero(y == other)
        count = min(k, len(columns) - (own == other))
        nearest = distances[np.ix_(rows, columns)].argsort(axis=1, kind="stable")[:, :count]
        share = -1 if own == other else priors[other] / (1 - priors[own])
        votes[rows[:, None], columns[nearest]] = share / (max(count, 1) * len(y))
    return votes


def _regression_votes(distances: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    nearest = distances.argsort(axis=1, kind="stable")[:, : min(k, len(y) - 1)]
    by_rank = np.exp(-((np.arange(1, nearest.shape[1] + 1) / 50) ** 2))
    near = np.zeros_like(distances)
    np.put_along_axis(near, nearest, by_rank / by_rank.sum(), axis=1)
    differing = near * np.abs(y[:, None] - y) / max(y.max(), 1)
    alike = near - differing
    return differing / (differing.sum() or 1) - alike / (alike.sum() or 1)
