"""Nearest neighbours with the best of several k."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from covidlib._core.decision import HighestScore
from covidlib._core.folds import assign_folds


class KNN(HighestScore, BaseEstimator):
    """Euclidean k-NN. Given several k it picks by cross-validation, with one search for all.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> KNN(k=(1, 3, 5)).fit(X, y).predict(X[::50]).tolist()
    [0, 1, 2]
    """

    def __init__(self, k: int | Sequence[int] = 1, n_folds: int = 5, random_state: int = 0) -> None:
        self.k = k
        self.n_folds = n_folds
        self.random_state = random_state

    def candidates(self) -> dict[str, KNN]:
        return {f"k={k}": clone(self).set_params(k=k) for k in np.atleast_1d(self.k).tolist()}

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_, self.y_ = np.unique(y, return_inverse=True)
        self.X_, ks = X, np.atleast_1d(self.k)
        wrong = np.zeros(len(ks))
        if len(ks) > 1:
            folds = assign_folds(self.y_, groups, self.n_folds, self.random_state)
            for held in folds == np.unique(folds)[:, None]:
                votes = self._votes(~held, X[held], ks.max())
                wrong += [(votes[:, :k].sum(1).argmax(1) != self.y_[held]).sum() for k in ks]
        self.k_ = int(ks[wrong.argmin()])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._votes(slice(None), validate_data(self, X, reset=False), self.k_).mean(axis=1)

    def summary(self) -> dict[str, Any]:
        return {"choice": f"k={self.k_}"}

    def _votes(self, voters: Any, X: np.ndarray, k: int) -> np.ndarray:
        """Rows × neighbours, nearest first × classes: 1 where that neighbour has that class."""
        labels = self.y_[voters]
        search = NearestNeighbors(n_neighbors=min(k, len(labels))).fit(self.X_[voters])
        return np.eye(len(self.classes_))[labels[search.kneighbors(X, return_distance=False)]]
