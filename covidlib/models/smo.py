"""LIBSVM's solver (Fan, Chen and Lin 2005), on any rows of a kernel matrix, with no copy of it.

Its steps move two rows at a time, and crawl where features are correlated and C is large. So
whenever a round of them has not converged, Newton's method moves all free rows at once.
"""

import numba
import numpy as np
from scipy.linalg import LinAlgError, inv

TOLERANCE, MAX_ITERATIONS = 1e-3, 1_000_000  # LIBSVM's tolerance and MATLAB's limit
FAR = 1e300
ROUND = 1000  # steps between looks at whether Newton's method would pay
RIDGE = 1e-7  # keeps the free rows' matrix invertible


def smo(
    kernel: np.ndarray, sides: np.ndarray, C: float, start: np.ndarray | None = None
) -> tuple[np.ndarray, float, np.ndarray]:
    """Signed dual coefficients, the intercept, and every row's margin.

    `sides` is +1 or −1 for a training row, and 0 for a row that only gets a margin. `start`
    holds duals to begin from, which sum to zero and lie within ±C.
    """
    least, most = np.minimum(sides, 0) * float(C), np.maximum(sides, 0) * float(C)
    duals = np.zeros(len(sides)) if start is None else start.clip(least, most)
    residuals = sides.astype(float) if start is None else sides - kernel @ duals
    effort = 0
    for _ in range(MAX_ITERATIONS // ROUND):
        if _pair_steps(kernel, duals, residuals, least, most, ROUND):
            break
        free = np.flatnonzero((duals > least) & (duals < most))
        effort += ROUND * len(duals)
        if len(free) > 2 and effort >= len(free) ** 3 / 25:  # about what the inversion costs
            moved = _newton(
                kernel[np.ix_(free, free)], residuals[free], duals[free], least[free], most[free]
            )
            residuals -= (moved - duals[free]) @ kernel[free]
            duals[free], effort = moved, 0
    can_rise, can_fall = duals < most, duals > least
    if (can_rise & can_fall).any():
        intercept = residuals[can_rise & can_fall].mean()
    else:
        intercept = (residuals[can_rise].max() + residuals[can_fall].min()) / 2
    return duals, intercept, sides - residuals + intercept


def _newton(
    kernel: np.ndarray,
    residuals: np.ndarray,
    duals: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
) -> np.ndarray:
    """Better duals with the same sum. One that meets its bound stays there, and the rest go on."""
    n = len(duals)
    try:
        inverse = inv(kernel + RIDGE * kernel.diagonal().mean() * np.eye(n), assume_a="pos")
    except LinAlgError, ValueError:  # a sigmoid kernel need not be positive definite
        return duals
    # Each constraint, first the sum and then the bounds, takes one outer product off the inverse.
    taken, column = np.empty((n, n)), inverse.sum(axis=0)
    taken[0] = column / np.sqrt(column.sum())
    step = inverse @ residuals - taken[0] * (taken[0] @ residuals)
    moved, is_held = duals.copy(), np.zeros(n, bool)
    for n_constraints in range(1, n):
        way = np.where(step > 0, most, least) - moved
        room = np.divide(way, step, out=np.full(n, np.inf), where=step != 0)
        row = room.argmin()
        moved += min(room[row], 1) * step
        if room[row] >= 1:
            break
        moved[row], is_held[row] = (most if step[row] > 0 else least)[row], True
        column = inverse[row] - taken[:n_constraints, row] @ taken[:n_constraints]
        if column[row] <= 0:
            break
        taken[n_constraints] = column / np.sqrt(column[row])
        step = np.where(is_held, 0, (1 - room[row]) * (step - column * step[row] / column[row]))
    moved = moved.clip(least, most)
    change = moved - duals
    is_better = change @ residuals > change @ kernel @ change / 2
    keeps_sum = abs(change.sum()) <= 1e-8 * np.abs(duals).max()
    return moved if is_better and keeps_sum else duals


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pair_steps(
    kernel: np.ndarray,
    duals: np.ndarray,
    residuals: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
    n_steps: int,
) -> bool:
    """Improve `duals` and `residuals` in place, and return whether they are optimal."""
    n, diagonal = len(duals), np.diag(kernel).copy()
    # Added to a residual, these put a row out of the running if its dual cannot rise, or fall.
    no_rise, no_fall = np.where(duals < most, 0, -FAR), np.where(duals > least, 0, FAR)
    merits = np.empty(n)
    for _ in range(n_steps):
        for k in range(n):
            merits[k] = residuals[k] + no_rise[k]
        i = _last_argmax(merits)
        top, row, own, violated = merits[i], kernel[i], diagonal[i], 0
        for k in range(n):
            gap = max(top - (residuals[k] + no_fall[k]), 0)
            merits[k] = gap * gap / max(own + diagonal[k] - 2 * row[k], 1e-12)
            violated += gap >= TOLERANCE
        if not violated:
            return True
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
    return False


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
