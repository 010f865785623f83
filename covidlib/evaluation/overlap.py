"""How well predicted boxes and masks cover the true ones."""

import numpy as np
import torch
from torchvision import ops


def box_iou(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row, of (left, top, right, bottom) boxes."""
    return ops.box_iou(torch.tensor(one).double(), torch.tensor(other).double()).diagonal().numpy()


def dice(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The Dice coefficient of each pair of boolean masks."""
    return 2 * (one & other).sum(axis=(1, 2)) / (one.sum(axis=(1, 2)) + other.sum(axis=(1, 2)))
