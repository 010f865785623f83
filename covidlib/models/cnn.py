"""What convolutional classifiers share when trained from scratch."""

from collections import OrderedDict
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import TransformerMixin
from torch import Tensor, nn

from covidlib._core.decision import HighestScore
from covidlib.models._kernels.dropout import Dropout
from covidlib.models.training import Network


class ConvClassifier(HighestScore, TransformerMixin, Network):
    """Base of CNNs that `predict` with their head, and `transform` images to what feeds it.

    Two classes get one sigmoid output, and more get a softmax.
    """

    balanced = False  # whether every class weighs the same in the loss

    def _layers(self, channels: int) -> tuple[list[nn.Module], list[int], float]:
        """The convolutional layers, the head's hidden sizes, and the dropout after those."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        shares = np.bincount(y) / len(y)
        self.class_weights_ = 1 / shares / len(shares) if self.balanced else np.ones(len(shares))
        validation = None
        if X_val is not None:
            validation = self._checked(X_val), np.searchsorted(self.classes_, y_val)
        self._train((self._checked(X), y), validation)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._infer(X, lambda module: module.body)

    def decision_function(self, X: Any) -> np.ndarray:
        logits = self._infer(X)
        return logits[:, 0] if len(self.classes_) == 2 else logits

    def probabilities(self, X: Any) -> np.ndarray:
        """Not named `predict_proba`: results keep the logits, which do not saturate into ties."""
        return softmax(_class_logits(torch.from_numpy(self._infer(X))).numpy(), axis=1)

    def _build(self) -> nn.Module:
        height, width, channels = self.image_shape_
        layers, hidden_sizes, dropout = self._layers(channels)
        body = nn.Sequential(*layers, nn.Flatten())
        size, head = body.eval()(torch.zeros(1, channels, height, width)).shape[1], nn.Sequential()
        for hidden in hidden_sizes:
            head.extend([nn.Linear(size, hidden), nn.ReLU(), Dropout(dropout)])
            size = hidden
        head.append(nn.Linear(size, len(self.classes_) if len(self.classes_) > 2 else 1))
        module = nn.Sequential(OrderedDict(body=body, head=head))
        for layer in module.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)  # Keras's defaults
                nn.init.zeros_(layer.bias)
        return module

    def _measures(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        logits, weights = _class_logits(outputs), outputs.new_tensor(self.class_weights_)
        losses = nn.functional.cross_entropy(logits, targets, weights, reduction="none")
        return {"loss": losses.mean(), "accuracy": (logits.argmax(1) == targets).float().mean()}


def _class_logits(outputs: Tensor) -> Tensor:
    """A sigmoid is a softmax whose first logit is zero."""
    return nn.functional.pad(outputs, (1, 0)) if outputs.shape[1] == 1 else outputs
