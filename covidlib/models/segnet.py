"""SegNet (Badrinarayanan et al. 2017)."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from covidlib.models.blocks import normalised_convolution, reframed, relit, uniform
from covidlib.models.training import Network

VGG16 = ((1, 2), (2, 2), (4, 3), (8, 3), (8, 3))  # each stage's relative width and its depth


def _convolutions(widths: list[int]) -> nn.Sequential:
    return nn.Sequential(*(normalised_convolution(*pair) for pair in pairwise(widths)))


class SegNet(Network):
    """Segment images whose sides are multiples of 32. `width` 64 is VGG16's own.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> SegNet(width=4, epochs=1).fit(images, masks).predict(images).shape
    (8, 64, 64)
    """

    batch_size = 8
    learning_rate = 3e-3
    anneal = True

    def __init__(
        self, width: int = 16, epochs: int = 24, device: str = "auto", random_state: int = 0
    ) -> None:
        self.width = width
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._train((self._checked(X), np.asarray(y, bool)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._infer(X)[:, 0] > 0

    def _build(self) -> nn.Module:
        return _EncoderDecoder(self.image_shape_[2], self.width)

    def _measures(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        # For two classes, one logit is the same as a softmax over two.
        return {"loss": nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], targets)}

    def _augmented(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        n = len(images)
        zoom = uniform(0.8, 1.2, n, 1, like=images) * uniform(0.9, 1.1, n, 2, like=images)
        both = torch.cat([images, targets[:, None]], dim=1)
        both = reframed(both, zoom, uniform(-0.08, 0.08, n, 2, like=images))
        # Haze at random places, so that an opaque part of a lung still counts as lung.
        haze = uniform(-0.6, 0.6, n, 1, 6, 6, like=images).clamp(min=0)
        haze = nn.functional.interpolate(haze, images.shape[2:], mode="bilinear")
        return relit(both[:, :-1] * (1 - haze) + 0.8 * haze), both[:, -1]


class _EncoderDecoder(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.encoders, self.decoders = nn.ModuleList(), nn.ModuleList()
        for factor, depth in VGG16:
            wide = factor * width
            down = [channels, *[wide] * depth]
            up = down[::-1] if self.encoders else [wide] * depth
            self.encoders.append(_convolutions(down))
            self.decoders.insert(0, _convolutions(up))
            channels = wide
        self.classifier = nn.Conv2d(width, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        places = []
        for encoder in self.encoders:
            x, indices = nn.functional.max_pool2d(encoder(x), 2, return_indices=True)
            places.append(indices)
        for decoder in self.decoders:
            x = decoder(_unpooled(x, places.pop()))
        return self.classifier(x)


def _unpooled(x: Tensor, indices: Tensor) -> Tensor:
    """``max_unpool2d``, which autocast would run in single precision and another layout."""
    n, channels, height, width = x.shape
    values, places = (t.permute(0, 2, 3, 1).reshape(n, -1, channels) for t in (x, indices))
    spread = values.new_zeros(n, 4 * height * width, channels).scatter_(1, places, values)
    return spread.view(n, 2 * height, 2 * width, channels).permute(0, 3, 1, 2)
