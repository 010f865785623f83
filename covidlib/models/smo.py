"""LIBSVM's solver (Fan, Chen and Lin 2005), on any rows of a kernel matrix, with no copy of it."""

import numba
import numpy as np

TOLERANCE, MAX_ITERATIONS = 1e-3, 1_000_000  # LIBSVM's tolerance and MATLAB's limit
FAR = 1e300


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def smo(kernel: np.ndarray, sides: np.ndarray, C: float) -> tuple[np.ndarray, float, np.ndarray]:
    """Signed dual coefficients, the intercept, and every row's margin.

    `sides` is +1 or −1 for a training row, and 0 for a row that only gets a margin.
    """
    n, diagonal = len(sides), np.diag(kernel).copy()
    duals, residuals = np.zeros(n), sides.astype(np.float64)
    least, most = np.minimum(residuals, 0) * C, np.maximum(residuals, 0) * C
    # Added to a residual, these put a row out of the running if its dual cannot rise, or fall.
    no_rise, no_fall = np.where(sides > 0, 0, -FAR), np.where(sides < 0, 0, FAR)
    merits, i, top = np.empty(n), 0, 0.0
    for _ in range(MAX_ITERATIONS):
        for k in range(n):
            merits[k] = residuals[k] + no_rise[k]
        i = _last_argmax(merits)
        top, row, own, violated = merits[i], kernel[i], diagonal[i], 0
        for k in range(n):
            gap = max(top - (residuals[k] + no_fall[k]), 0)
            merits[k] = gap * gap / max(own + diagonal[k] - 2 * row[k], 1e-12)
            violated += gap >= TOLERANCE
        if not violated:
            break
        j = _last_argmax(merits)
        other = kernel[j]
        rise, fall = most[i] - duals[i], duals[j] - least[j]
        step = min((top - residuals[j]) / max(own + diagonal[j] - 2 * row[j], 1e-12), rise, fall)
        duals[i] = most[i] if step == rise else duals[i] + step
        duals[j] = least[j] if step == fall else duals[j] - step
        for k in (i, j):
            no_rise[k] = 0 if duals[k] < most[k] else -FAR
            no_fall[k] = 0 if duals[k] > least[k] else FAR
        for k in range(n):
            residuals[k] -= step * (row[k] - other[k])
    free = (duals > least) & (duals < most)
    intercept = residuals[free].mean() if free.any() else (top + (residuals + no_fall).min()) / 2
    return duals, intercept, sides - residuals + intercept


@numba.njit(cache=True)
def _last_argmax(values: np.ndarray) -> int:
    """Compared as integers that sort as the floats do. That vectorises, and argmax does not."""
    bits, flip = values.view(np.int64), np.iinfo(np.int64).max
    best, place = -flip, 0
    for k in range(len(bits)):
        best = max(best, bits[k] ^ (bits[k] >> 63 & flip))
    best ^= best >> 63 & flip
    for k in range(len(bits)):
        place = max(place, k if bits[k] == best else 0)
    return place
