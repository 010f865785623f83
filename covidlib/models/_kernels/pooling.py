"""2 × 2 max-pooling for the CPU, where torch's own takes as long as the convolutions."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from covidlib.models._kernels.lanes import LANES, every, if_equal, if_greater, load, store

CUT_OFF = 4  # the winner of a window that the ReLU sets to zero; the others are 0 to 3


class MaxPool(nn.Module):
    """``max_pool2d(x, 2)``, followed by a ReLU if `relu`, with the same gradients."""

    def __init__(self, relu: bool = False) -> None:
        super().__init__()
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        if suits_kernels(x, x.shape[1]):
            return _Pool.apply(x, self.relu)
        pooled = nn.functional.max_pool2d(x, 2)
        return pooled.relu() if self.relu else pooled


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, relu: bool) -> Tensor:
        context.shape = x.shape
        pooled, context.winners = pool(x, relu)
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        spread = empty(context.shape, gradient.dtype)
        _spread(pixels(gradient), pixels(context.winners), pixels(spread))
        return spread, None


def pool(x: Tensor, relu: bool) -> tuple[Tensor, Tensor]:
    """Each window's maximum, and its place in the window."""
    shape = (*x.shape[:2], x.shape[2] // 2, x.shape[3] // 2)
    pooled, winners = empty(shape, x.dtype), empty(shape, torch.uint8)
    _pool(pixels(x), relu, pixels(pooled), pixels(winners))
    return pooled, winners


def suits_kernels(x: Tensor, channels: int) -> bool:
    return x.is_cpu and x.dtype in (torch.bfloat16, torch.float32) and channels % LANES == 0


def empty(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype, memory_format=torch.channels_last)


def pixels(x: Tensor) -> np.ndarray:
    """Image × row × column × channel. NumPy has no bfloat16, so that goes as its bits."""
    last = x.detach().permute(0, 2, 3, 1).contiguous()
    return (last.view(torch.int16) if x.dtype == torch.bfloat16 else last).numpy()


@numba.njit(inline="always")
def contest(window: tuple, relu: bool) -> tuple[Any, Any]:
    """The largest of four, and which one it is: the first among equals."""
    best, winner = every(0 if relu else -np.inf), every(CUT_OFF)
    for place in range(4):
        winner = if_greater(window[place], best, every(place), winner)
        best = if_greater(window[place], best, window[place], best)
        best = if_equal(window[place], window[place], best, window[place])  # a NaN is passed on
    return best, winner


@numba.njit(parallel=True, cache=True)
def _pool(x: np.ndarray, relu: bool, out: np.ndarray, winners: np.ndarray) -> None:
    _, rows, columns, channels = out.shape
    row = x.shape[2] * channels
    for n in numba.prange(len(x)):
        for i in range(rows):
            for c in range(0, channels, LANES):
                for j in range(columns):
                    top = (n * x.shape[1] + 2 * i) * row + 2 * j * channels + c
                    a, b = load(x, top), load(x, top + channels)
                    window = a, b, load(x, top + row), load(x, top + row + channels)
                    best, winner = contest(window, relu)
                    at = ((n * rows + i) * columns + j) * channels + c
                    store(out, at, best)
                    store(winners, at, winner)


@numba.njit(parallel=True, cache=True)
def _spread(gradient: np.ndarray, winners: np.ndarray, out: np.ndarray) -> None:
    _, rows, columns, channels = gradient.shape
    row = out.shape[2] * channels
    for n in numba.prange(len(out)):
        out[n, 2 * rows :] = 0
        out[n, :, 2 * columns :] = 0
        for i in range(rows):
            for c in range(0, channels, LANES):
                for j in range(columns):
                    top = (n * out.shape[1] + 2 * i) * row + 2 * j * channels + c
                    at = ((n * rows + i) * columns + j) * channels + c
                    slope, winner = load(gradient, at), load(winners, at)
                    for place in range(4):
                        won = if_equal(winner, every(place), slope, every(0))
                        store(out, top + place // 2 * row + place % 2 * channels, won)
