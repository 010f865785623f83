"""Bayesian optimisation over a finite pool of candidates."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr
from sklearn import config_context
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

SEED_POINTS = 4  # as in MATLAB's bayesopt


@config_context(skip_parameter_validation=True, assume_finite=True)  # the fits are tiny
def bayesian_search(
    error_of: Callable[[int], float], pool: np.ndarray, n_evaluations: int
) -> dict[int, float]:
    """Try the pool's first few rows, then always the one with the most expected improvement.

    `pool` has a candidate in each row, in random order, with coordinates in [0, 1]. Returns the
    error of each row that was tried, in the order of trying.
    """
    errors: dict[int, float] = {}
    surrogate = GaussianProcessRegressor(
        Matern(0.3, "fixed", nu=2.5), alpha=1e-2, normalize_y=True, optimizer=None
    )
    for row in range(min(n_evaluations, len(pool))):
        if row >= SEED_POINTS:
            tried, values = list(errors), list(errors.values())
            mean, spread = surrogate.fit(pool[tried], values).predict(pool, return_std=True)
            z = (min(values) - mean) / np.maximum(spread, 1e-12)
            improvement = spread * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
            improvement[tried] = -np.inf
            row = int(improvement.argmax())
        errors[row] = error_of(row)
    return errors
