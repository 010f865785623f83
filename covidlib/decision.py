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
    """A column for each of the model's classes: probabilities if it has them, or else margins."""
    scores = (
        model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
    )
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
