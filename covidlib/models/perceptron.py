"""A multilayer perceptron like MATLAB's ``patternnet``."""

from functools import partial
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from covidlib._core.decision import HighestScore
from covidlib._core.folds import hold_out
from covidlib.models.scg import scaled_conjugate_gradient


class SCGClassifier(HighestScore, BaseEstimator):
    """Tanh layers and a softmax, trained on the whole batch by scaled conjugate gradient.

    Parameters
    ----------
    hidden_layers : tuple of int
    validation_fraction : float
        Share of the rows that is held back. Training stops once their loss has been above its
        best for `patience` steps, and the best weights are kept.
    warm_start : bool
        Continue from the weights and input scaling of the last `fit`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SCGClassifier(hidden_layers=(10,)).fit(X, y).predict(X[::50]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        hidden_layers: tuple[int, ...] = (250,),
        max_epochs: int = 1000,
        validation_fraction: float = 0.15,
        patience: int = 6,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.hidden_layers = hidden_layers
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.warm_start = warm_start
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        self.sizes_ = (X.shape[1], *self.hidden_layers, len(self.classes_))
        if not (self.warm_start and hasattr(self, "weights_")):
            self.scaler_ = MinMaxScaler((-1, 1)).fit(X)
            self.weights_ = nguyen_widrow(self.sizes_, np.random.default_rng(self.random_state))
        X = self.scaler_.transform(X)
        held = hold_out(y, groups, self.validation_fraction, self.random_state)
        objective = partial(cross_entropy, sizes=self.sizes_, X=X[~held], y=y[~held])

        def validation_loss(weights: np.ndarray) -> float:
            log_proba = _forward(_layers(weights, self.sizes_), X[held])[-1]
            return -log_proba[np.arange(held.sum()), y[held]].mean()

        self.loss_curve_ = [objective(self.weights_)[0]]
        self.validation_curve_ = [validation_loss(self.weights_)]
        failures = 0
        steps = scaled_conjugate_gradient(objective, self.weights_)
        for weights, loss in islice(steps, self.max_epochs):
            current, best = validation_loss(weights), min(self.validation_curve_)
            self.loss_curve_.append(loss)
            self.validation_curve_.append(current)
            if current < best:
                self.weights_, failures = weights, 0
            elif current > best and (failures := failures + 1) >= self.patience:
                break
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self.scaler_.transform(validate_data(self, X, dtype=np.float64, reset=False))
        return np.exp(_forward(_layers(self.weights_, self.sizes_), X)[-1])

    def summary(self) -> dict[str, Any]:
        return {
            "epochs": len(self.loss_curve_) - 1,
            "training_loss": np.array(self.loss_curve_),
            "validation_loss": np.array(self.validation_curve_),
        }


def nguyen_widrow(sizes: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Starting weights that spread each tanh layer's active regions over inputs in [-1, 1]."""
    weights = rng.uniform(-1, 1, sum((n + 1) * m for n, m in pairwise(sizes)))
    for layer in _layers(weights, sizes)[:-1]:
        magnitude = 0.7 * layer.shape[1] ** (1 / (len(layer) - 1))
        layer[:-1] *= magnitude / np.linalg.norm(layer[:-1], axis=0)
        layer[-1] = magnitude * np.linspace(-1, 1, layer.shape[1]) * np.sign(layer[0])
    return weights


def cross_entropy(
    weights: np.ndarray, sizes: tuple[int, ...], X: np.ndarray, y: np.ndarray
) -> tuple[float, np.ndarray]:
    """The mean loss and, by back-propagation, its gradient."""
    layers, gradient = _layers(weights, sizes), np.empty_like(weights)
    *inputs, log_proba = _forward(layers, X)
    error = (np.exp(log_proba) - np.eye(sizes[-1])[y]) / len(X)
    for depth, slopes in reversed(list(enumerate(_layers(gradient, sizes)))):
        slopes[:-1], slopes[-1] = inputs[depth].T @ error, error.sum(axis=0)
        if depth:
            error = error @ layers[depth][:-1].T * (1 - inputs[depth] ** 2)
    return -log_proba[np.arange(len(X)), y].mean(), gradient


def _layers(weights: np.ndarray, sizes: tuple[int, ...]) -> list[np.ndarray]:
    """Views of the flat weights: a matrix for each layer, with the biases as its last row."""
    shapes = [(n + 1, m) for n, m in pairwise(sizes)]
    parts = np.split(weights, np.cumsum([n * m for n, m in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _forward(layers: list[np.ndarray], X: np.ndarray) -> list[np.ndarray]:
    outputs = [X]
    for layer in layers:
        total = outputs[-1] @ layer[:-1] + layer[-1]
        outputs.append(log_softmax(total, axis=1) if layer is layers[-1] else np.tanh(total))
    return outputs
