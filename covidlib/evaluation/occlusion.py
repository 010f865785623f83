"""Occlusion maps (Zeiler and Fergus 2014): how a score changes when one cell is hidden."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp
from skimage.transform import resize_local_mean

CELLS = 8  # on each side


def occlusion_map(score: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    """How much `score`, given a stack of images, falls when each cell has the image's mean grey."""
    copies = np.repeat(image[None], CELLS**2 + 1, axis=0)
    rows, columns = (np.linspace(0, side, CELLS + 1).astype(int) for side in image.shape)
    for copy, (i, j) in zip(copies[1:], np.ndindex(CELLS, CELLS), strict=True):
        copy[rows[i] : rows[i + 1], columns[j] : columns[j + 1]] = image.mean()
    scores = score(copies)
    return (scores[0] - scores[1:]).reshape(CELLS, CELLS)


def log_odds(logits: np.ndarray, column: int) -> np.ndarray:
    """One class against all the others, from a logistic model's `decision_function`."""
    logits = np.column_stack([np.zeros(len(logits)), logits]) if logits.ndim == 1 else logits
    return logits[:, column] - logsumexp(np.delete(logits, column, axis=1), axis=1)


def occlusion_measures(maps: np.ndarray, masks: np.ndarray) -> dict[str, float]:
    """The mean map and the mean mask, cell by cell, and how much of the effect lies in the lungs.

    A model with no liking for the lungs has an `effect_in_lungs` equal to their `lung_area`.
    """
    lungs = np.array([resize_local_mean(mask * 1.0, (CELLS, CELLS)) for mask in masks])
    cells = {
        f"{name}_{i}_{j}": value
        for name, stack in {"effect": maps, "lungs": lungs}.items()
        for (i, j), value in np.ndenumerate(stack.mean(axis=0))
    }
    inside = (np.abs(maps) * lungs).sum() / (np.abs(maps).sum() or 1)
    return cells | {"images": len(maps), "effect_in_lungs": inside, "lung_area": lungs.mean()}
