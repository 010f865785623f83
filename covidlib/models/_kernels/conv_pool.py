"""A convolution and its max-pooling as one layer, which spares the CPU most of their work."""

from typing import Any

import numba
import numpy as np
import torch
from numba.cpython.unsafe.numbers import trailing_zeros
from torch import Tensor, nn

from covidlib.models._kernels.lanes import (
    LANES,
    every,
    if_equal,
    load,
    multiply_add,
    nonzero_bits,
    store,
)
from covidlib.models._kernels.pooling import CUT_OFF, contest, empty, pixels, pool, suits_kernels

SHARES = 4  # a batch's gradient is summed in this many parts, whatever the number of threads


class ConvPool(nn.Conv2d):
    """A 3 × 3 convolution, 2 × 2 max-pooling and a ReLU, with the same gradients as torch's.

    On a grey image, the unpooled maps are never written. Few windows have a gradient, and each
    gives it to one pixel, so the backward pass visits only those.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3)

    def forward(self, x: Tensor) -> Tensor:
        if suits_kernels(x, self.out_channels) and x.shape[1] == self.in_channels:
            if self.in_channels == 1 and not x.requires_grad:
                return _OnGrey.apply(x.float(), self.weight, self.bias)
            if self.in_channels % LANES == 0:
                return _Sparse.apply(x, self.weight, self.bias)
        return nn.functional.max_pool2d(super().forward(x), 2).relu()


class _OnGrey(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        shape = (len(x), len(weight), x.shape[2] // 2 - 1, x.shape[3] // 2 - 1)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
        pooled, winners = empty(shape, dtype), empty(shape, torch.uint8)
        context.seen = pixels(x)[..., 0], pixels(winners)
        filters = torch.cat([weight.flatten(1).T, bias[None]]).detach().numpy()
        _grey_forward(*context.seen, filters, pixels(pooled))
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        slopes = torch.zeros(len(gradient), 10, gradient.shape[1])
        _grey_backward(*context.seen, pixels(gradient), slopes.numpy())
        total = slopes.sum(0)
        return None, total[:-1].T.reshape(-1, 1, 3, 3), total[-1]


class _Sparse(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        pooled, context.winners = pool(nn.functional.conv2d(x, weight, bias), relu=True)
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = context.saved_tensors
        filters, x_slopes = pixels(weight), empty(x.shape, x.dtype)
        sizes = filters.shape, (len(weight),), (x[0].numel(),)
        weight_slopes, bias_slopes, scratch = (torch.zeros(SHARES, *size) for size in sizes)
        # A tuple's length is known when compiling, so the loop over it is unrolled.
        line = tuple(range(0, 3 * x.shape[1], LANES))
        seen = pixels(x), pixels(gradient), pixels(context.winners), filters, line
        sums = weight_slopes.numpy(), bias_slopes.numpy(), scratch.numpy()
        _sparse_backward(seen, sums, pixels(x_slopes))
        return x_slopes, weight_slopes.sum(0).permute(0, 3, 1, 2), bias_slopes.sum(0)


@numba.njit(parallel=True, cache=True)
def _grey_forward(x: np.ndarray, winners: np.ndarray, filters: np.ndarray, out: np.ndarray) -> None:
    """`filters` has a row for each of the nine taps, and then the biases."""
    _, rows, columns, channels = out.shape
    for n in numba.prange(len(x)):
        image = x[n]
        for first in range(0, channels, LANES):
            for i in range(rows):
                for j in range(columns):
                    a = b = c = d = load(filters, 9 * channels + first)
                    for tap in range(9):
                        weight = load(filters, tap * channels + first)
                        grey = _window(image, 2 * i + tap // 3, 2 * j + tap % 3)
                        a, b = multiply_add(grey[0], weight, a), multiply_add(grey[1], weight, b)
                        c, d = multiply_add(grey[2], weight, c), multiply_add(grey[3], weight, d)
                    best, winner = contest((a, b, c, d), True)
                    cell = ((n * rows + i) * columns + j) * channels + first
                    store(out, cell, best)
                    store(winners, cell, winner)


@numba.njit(parallel=True, cache=True)
def _grey_backward(
    x: np.ndarray, winners: np.ndarray, gradient: np.ndarray, slopes: np.ndarray
) -> None:
    _, rows, columns, channels = gradient.shape
    for n in numba.prange(len(x)):
        image, sums = x[n], slopes[n]
        for first in range(0, channels, LANES):
            for i in range(rows):
                for j in range(columns):
                    cell = ((n * rows + i) * columns + j) * channels + first
                    slope, winner = _live(gradient, winners, cell), load(winners, cell)
                    for tap in range(9):
                        grey = _window(image, 2 * i + tap // 3, 2 * j + tap % 3)
                        seen = grey[0]
                        for place in range(1, 4):
                            seen = if_equal(winner, every(place), grey[place], seen)
                        _add(sums, tap * channels + first, slope, seen)
                    _add(sums, 9 * channels + first, slope, every(1))


@numba.njit(parallel=True, cache=True)
def _sparse_backward(seen: tuple, sums: tuple, x_slopes: np.ndarray) -> None:
    x, gradient, winners, filters, line = seen
    weight_slopes, bias_slopes, scratch = sums
    for share in numba.prange(SHARES):
        exact = scratch[share]
        for n in range(np.int64(share), len(x), SHARES):
            own = weight_slopes[share], bias_slopes[share], exact
            _add_winners(x[n], gradient[n], winners[n], filters, line, own)
            for k in range(0, len(exact), LANES):
                store(x_slopes, n * len(exact) + k, load(exact, k))
                store(exact, k, every(0))


@numba.njit(cache=True)
def _add_winners(
    x: np.ndarray,
    gradient: np.ndarray,
    winners: np.ndarray,
    filters: np.ndarray,
    line: tuple[int, ...],
    sums: tuple,
) -> None:
    """Add one image's gradients: a 3 × 3 patch for each window and channel that has one."""
    weight_slopes, bias_slopes, x_slopes = sums
    (rows, columns, channels), depth = gradient.shape, len(line) * LANES // 3
    row, slopes, places = x.shape[1] * depth, np.empty(LANES, np.float32), winners.ravel()
    for first in range(0, channels, LANES):  # few filters at a time, so that they stay cached
        for i in range(rows):
            for j in range(columns):
                cell = (i * columns + j) * channels + first
                live = _live(gradient, winners, cell)
                _add(bias_slopes, first, live, every(1))
                store(slopes, 0, live)
                bits = nonzero_bits(live)
                while bits:
                    lane, bits = trailing_zeros(bits), bits & (bits - 1)
                    slope = every(slopes[np.uint64(lane)])
                    place = np.int64(places[np.uint64(cell + lane)])
                    pixel = (2 * i + (place >> 1)) * row + (2 * j + (place & 1)) * depth
                    for down in range(3):
                        p, w = pixel + down * row, (3 * (first + lane) + down) * 3 * depth
                        for k in range(0, len(line) * LANES, LANES):
                            _add(weight_slopes, w + k, slope, load(x, p + k))
                            _add(x_slopes, p + k, slope, load(filters, w + k))


@numba.njit(forceinline=True)
def _window(image: np.ndarray, top: int, left: int) -> tuple:
    i, j, one = np.uint64(top), np.uint64(left), np.uint64(1)  # spares a check for negative ones
    upper = every(image[i, j]), every(image[i, j + one])
    return (*upper, every(image[i + one, j]), every(image[i + one, j + one]))


@numba.njit(forceinline=True)
def _live(gradient: np.ndarray, winners: np.ndarray, cell: int) -> Any:
    return if_equal(load(winners, cell), every(CUT_OFF), every(0), load(gradient, cell))


@numba.njit(forceinline=True)
def _add(sums: np.ndarray, start: int, a: Any, b: Any) -> None:
    store(sums, start, multiply_add(a, b, load(sums, start)))
