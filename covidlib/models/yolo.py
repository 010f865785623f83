"""A narrow YOLOv3-tiny (Redmon and Farhadi 2018) that finds one kind of object."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torchvision.ops import box_convert, box_iou, nms

from covidlib.models._kernels.pooling import MaxPool
from covidlib.models.blocks import normalised_convolution, reframed, relit, uniform
from covidlib.models.training import Network

# Widths and heights as fractions of the image, by the stride of the head that predicts them.
ANCHORS = {
    32: ((0.5, 0.47), (0.66, 0.62), (0.84, 0.8)),
    16: ((0.22, 0.2), (0.3, 0.28), (0.39, 0.36)),
}
IGNORE_IOU, SUPPRESS_IOU = 0.7, 0.45


class TinyYOLO(Network):
    """Detect an object in square images whose side is a multiple of 32.

    `fit` takes a box for each image, as (left, top, right, bottom) fractions, or four NaNs where
    the object is absent. With one kind of object, objectness is the only class score.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> boxes = [(0.1, 0.2, 0.9, 0.8)] * len(images)
    >>> TinyYOLO(epochs=1).fit(images, boxes).predict(images).shape
    (8, 5)
    """

    batch_size = 16
    learning_rate = 2e-3
    anneal = True

    def __init__(
        self, width: int = 8, epochs: int = 25, device: str = "auto", random_state: int = 0
    ) -> None:
        self.width = width
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._train((self._checked(X), np.asarray(y, np.float32)))
        return self

    def detect(self, X: Any, threshold: float = 0.5) -> list[np.ndarray]:
        """Each image's boxes after non-maximum suppression, surest first, with a fifth column."""
        outputs, found = torch.from_numpy(self._infer(X)), []
        for boxes, sure in zip(self._boxes(outputs), outputs[..., 4].sigmoid(), strict=True):
            kept = nms(boxes, sure, SUPPRESS_IOU)
            kept = kept[sure[kept] >= threshold]
            found.append(torch.column_stack([boxes[kept].clamp(0, 1), sure[kept]]).numpy())
        return found

    def predict(self, X: Any) -> np.ndarray:
        """Each image's surest box and its confidence, however low."""
        return np.array([boxes[0] for boxes in self.detect(X, threshold=0)])

    def _build(self) -> nn.Module:
        return _Darknet(self.image_shape_[2], self.width)

    def _priors(self, like: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For every prediction: its cell's corner, its cell's side, and its anchor."""
        side, rows = self.image_shape_[0], []
        for stride, anchors in ANCHORS.items():
            step = stride / side
            for i, j in np.ndindex(side // stride, side // stride):
                rows += [(j * step, i * step, step, *anchor) for anchor in anchors]
        corners, steps, sizes = like.new_tensor(rows).split([2, 1, 2], dim=1)
        return corners, steps, sizes

    def _boxes(self, outputs: Tensor) -> Tensor:
        corners, steps, anchors = self._priors(outputs)
        centres = corners + outputs[..., :2].sigmoid() * steps
        sizes = anchors * outputs[..., 2:4].clamp(max=4).exp()
        return box_convert(torch.cat([centres, sizes], dim=-1), "cxcywh", "xyxy")

    def _measures(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        corners, steps, anchors = self._priors(outputs)
        present = ~targets.isnan().any(dim=1)
        truth, raw, rows = targets[present], outputs[present], torch.arange(int(present.sum()))
        centres, sizes = box_convert(truth, "xyxy", "cxcywh")[:, None].split(2, dim=-1)
        offsets = (centres - corners) / steps
        shared = torch.minimum(sizes, anchors).prod(-1)
        likeness = shared / (sizes.prod(-1) + anchors.prod(-1) - shared)
        # Responsible for a box is the anchor most like it, in the cell that holds its centre.
        responsible = (likeness * ((offsets >= 0) & (offsets < 1)).all(-1)).argmax(dim=1)
        wanted = torch.cat([offsets, (sizes / anchors).log()], dim=-1)[rows, responsible]
        given = torch.cat([raw[..., :2].sigmoid(), raw[..., 2:4]], dim=-1)[rows, responsible]
        box_loss = ((2 - sizes.prod(-1)) * (given - wanted) ** 2).sum()
        objects, counted = torch.zeros_like(outputs[..., 4]), torch.ones_like(outputs[..., 4])
        counted[present] = (
            box_iou(self._boxes(raw.detach()), truth[:, None])[..., 0] < IGNORE_IOU
        ) * 1.0
        images = present.nonzero()[:, 0]
        objects[images, responsible] = counted[images, responsible] = 1
        object_loss = binary_cross_entropy_with_logits(
            outputs[..., 4], objects, counted, reduction="sum"
        )
        return {"loss": (box_loss + object_loss) / len(outputs)}

    def _augmented(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        n = len(images)
        zoom = (1.3 - 0.95 * uniform(0, 1, n, 1, like=images) ** 2) * uniform(
            0.9, 1.1, n, 2, like=images
        )
        shift = uniform(-1, 1, n, 2, like=images) * (0.06 + (1 - zoom).clamp(min=0) / 2)
        boxes = (targets - 0.5) * zoom.repeat(1, 2) + 0.5 + shift.repeat(1, 2)
        return relit(reframed(images, zoom, shift)), boxes.clamp(0, 1)


class _Darknet(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, size: int = 3) -> nn.Module:
            return normalised_convolution(inputs * width, outputs * width, size, leak=0.1)

        self.to_stride_16 = nn.Sequential(normalised_convolution(channels, width, leak=0.1))
        for n in (1, 2, 4, 8):
            self.to_stride_16.extend([MaxPool(), layer(n, 2 * n)])
        same_size_pool = nn.Sequential(nn.ReplicationPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, 1))
        self.to_stride_32 = nn.Sequential(
            MaxPool(), layer(16, 16), same_size_pool, layer(16, 32), layer(32, 16, 1)
        )
        self.lateral = nn.Sequential(layer(16, 8, 1), nn.Upsample(scale_factor=2))
        self.coarse_head = nn.Sequential(layer(16, 16), nn.Conv2d(16 * width, 15, 1))
        self.fine_head = nn.Sequential(layer(24, 16), nn.Conv2d(16 * width, 15, 1))
        for head in (self.coarse_head, self.fine_head):
            # Nearly every anchor is empty: start out knowing it.
            head[-1].bias.data[4::5] = -4  # type: ignore[operator]

    def forward(self, images: Tensor) -> Tensor:
        """Image × (cell, anchor) × (x, y, width, height, objectness), the coarse head first."""
        fine = self.to_stride_16(images)
        coarse = self.to_stride_32(fine)
        maps = self.coarse_head(coarse), self.fine_head(torch.cat([self.lateral(coarse), fine], 1))
        return torch.cat([m.permute(0, 2, 3, 1).reshape(len(images), -1, 5) for m in maps], dim=1)
