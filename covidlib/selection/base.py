"""What all feature selectors share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from covidlib._core.errors import check_pairwise


class Selector(SelectorMixin, BaseEstimator):
    """Base of selectors whose `fit` compares rows by class and sets the mask `support_`."""

    support_: np.ndarray

    def _validated(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The features as floats, and the classes as 0, 1, ..."""
        X, y = validate_data(
            self, X, y, dtype=[np.float64, np.float32], order="C", ensure_min_samples=2
        )
        check_classification_targets(y)
        check_pairwise(len(X), type(self).__name__)
        return X, np.unique(y, return_inverse=True)[1]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
