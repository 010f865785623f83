"""From a classifier's scores to its decisions."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin


class HighestScore(ClassifierMixin):
    """Base of classifiers that predict the class with the highest score.

    The fold loop then gets scores and decisions from one pass over the images.
    """

    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        best = class_scores(self, X).argmax(axis=1)
        return self.classes_[best]


def class_scores(model: Any, X: Any) -> np.ndarray:
    """A column for each of the model's classes: probabilities, or else margins, or else votes."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        if margins.ndim == 1:
            return np.column_stack([-margins, margins])
        if getattr(model, "decision_function_shape", "ovr") == "ovr":  # not a column for each pair
            return margins
    return (model.predict(X)[:, None] == model.classes_).astype(float)
