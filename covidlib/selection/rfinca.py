"""ReliefF followed by iterative NCA."""

from typing import Any, Self

import numba
import numpy as np
from sklearn.preprocessing import scale

from covidlib._core.errors import InputError
from covidlib._core.folds import assign_folds
from covidlib.selection.base import Selector
from covidlib.selection.nca import NCA
from covidlib.selection.relieff import ReliefF


class RFINCA(Selector):
    """The selector of Ozyurt et al. (2021), for features scaled to [0, 1].

    ReliefF drops features with no positive weight and NCA ranks the rest. Of the best
    `min_features` to `max_features`, the set with the least cross-validated 1-NN error is kept.

    Attributes
    ----------
    ranking_ : ndarray
        The features that ReliefF kept, best first.
    errors_ : ndarray
        The 1-NN error with the best 1, 2, ... features.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> RFINCA(min_features=2, max_features=2).fit(X, y).get_support().tolist()
    [False, False, True, True]
    """

    def __init__(
        self,
        min_features: int = 20,
        max_features: int = 1000,
        nca_iterations: int = 50,
        n_folds: int = 10,
        random_state: int = 0,
    ) -> None:
        self.min_features = min_features
        self.max_features = max_features
        self.nca_iterations = nca_iterations
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        if not 1 <= self.min_features <= self.max_features:
            raise InputError("min_features must lie between 1 and max_features.")
        X, y = self._validated(X, y)
        relief = ReliefF().fit(X, y).feature_importances_
        kept = np.flatnonzero((relief > 0) | (relief == relief.max()))
        nca = NCA(max_iter=self.nca_iterations, min_active=2 * self.max_features)
        weights = nca.fit(X.take(kept, 1), y).feature_importances_
        self.ranking_ = kept[np.argsort(-weights, kind="stable")]
        best = scale(X[:, self.ranking_[: self.max_features]].astype(float))
        folds = assign_folds(y, groups, self.n_folds, self.random_state)
        self.errors_ = _mistakes_by_prefix(np.ascontiguousarray(best.T), y, folds).mean(axis=0)
        fewest = min(self.min_features, len(self.errors_))
        count = fewest + int(self.errors_[fewest - 1 :].argmin())
        self.support_ = np.isin(np.arange(X.shape[1]), self.ranking_[:count])
        return self

    def summary(self) -> dict[str, Any]:
        return {
            "n_after_relieff": len(self.ranking_),
            "n_features": int(self.support_.sum()),
            "selected": np.flatnonzero(self.support_),
            "selection_errors": self.errors_,
        }


@numba.njit(parallel=True, cache=True)
def _mistakes_by_prefix(columns: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Whether each row's nearest row in another fold has another class, as columns are added."""
    wrong = np.empty((len(y), len(columns)), np.bool_)
    for i in numba.prange(len(y)):
        distances = np.where(folds == folds[i], np.inf, 0.0)
        for k, column in enumerate(columns):
            for j in range(len(y)):
                distances[j] += abs(column[i] - column[j])
            wrong[i, k] = y[distances.argmin()] != y[i]
    return wrong
