"""MATLAB's ``movmean`` as a pipeline step."""

from typing import Any, Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covidlib._core.errors import InputError


class MovingMean(TransformerMixin, BaseEstimator):
    """Average each value with its neighbours. The window is shortened at the ends.

    Parameters
    ----------
    across : {"features", "images"}
        ``images`` mixes each row with its neighbours, which leaks labels in sorted data.

    Examples
    --------
    >>> MovingMean(window=3).fit_transform([[0.0, 3.0, 9.0]]).round(1).tolist()
    [[1.5, 4.0, 6.0]]
    """

    def __init__(self, window: int = 3, across: str = "features") -> None:
        self.window = window
        self.across = across

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.across not in ("features", "images") or self.window < 1:
            raise InputError("across must be 'features' or 'images', and window at least 1.")
        validate_data(self, X)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        axis = int(self.across == "features")
        ones = np.ones(X.shape[axis], X.dtype)
        share_inside = uniform_filter1d(ones, self.window, mode="constant")
        means = uniform_filter1d(X, self.window, axis, mode="constant")
        return means / np.expand_dims(share_inside, 1 - axis)
