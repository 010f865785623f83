"""Support vector machines on a precomputed kernel, so that one Gram matrix serves every fit."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from covidlib._core.errors import InputError
from covidlib.models.smo import smo

CODINGS = ("one_vs_one", "one_vs_all")
NEAR = 10  # as a ratio of two values of C
Solution = tuple[np.ndarray, float, np.ndarray]


def coding_matrix(n_classes: int, coding: str) -> np.ndarray:
    """A row per binary machine: +1 and −1 for the classes on its two sides, 0 for the rest."""
    if coding not in CODINGS:
        raise InputError(f"coding must be one of {CODINGS}, not {coding!r}.")
    single = np.eye(n_classes, dtype=int)
    if coding == "one_vs_all" and n_classes > 2:
        return 2 * single - 1
    return np.array([single[j] - single[i] for i, j in combinations(range(n_classes), 2)])


def decode(margins: np.ndarray, code: np.ndarray) -> np.ndarray:
    """Each class's score: minus its machines' mean hinge loss, as in MATLAB's ``fitcecoc``."""
    losses = np.maximum(0, 1 - margins[:, :, None] * code) * np.abs(code)
    return -losses.sum(axis=1) / np.abs(code).sum(axis=0)


class Machines:
    """The binary machines of some rows of a kernel matrix, by default all, at any C."""

    def __init__(
        self, kernel: np.ndarray, y: np.ndarray, training: np.ndarray | bool = True
    ) -> None:
        self.kernel, self.y, self.training = kernel, y, training
        self._solved: dict[bytes, dict[float, Solution]] = defaultdict(dict)  # by sides, then C

    def solve(self, code: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Dual coefficients (rows × machines), intercepts, and all rows' margins."""
        duals, intercepts, margins = zip(*(self._binary(sides, C) for sides in code), strict=True)
        return np.column_stack(duals), np.array(intercepts), np.column_stack(margins)

    def _binary(self, sides: np.ndarray, C: float) -> Solution:
        solved, start = self._solved[sides.tobytes()], None
        for other, solution in solved.items():
            # A solution that no bound constrains is the solution for every C above its duals.
            largest = np.abs(solution[0]).max()
            if largest < other and largest <= C:
                return solution
        if solved:
            nearest = min(solved, key=lambda other: abs(np.log(other / C)))
            if 1 / NEAR < nearest / C < NEAR:  # then its solution, scaled, is a good start
                duals = solved[nearest][0]
                start = duals / np.abs(duals).max() * C
        solved[C] = smo(self.kernel, sides[self.y] * self.training, C, start)
        return solved[C]


class CrossValidation:
    """The error of an SVM at any C and coding, over fixed folds of one kernel matrix."""

    def __init__(self, kernel: np.ndarray, y: np.ndarray, folds: np.ndarray) -> None:
        self.y = y
        self.folds = [(Machines(kernel, y, folds != f), folds == f) for f in np.unique(folds)]

    def error(self, C: float, coding: str = "one_vs_one") -> float:
        code, wrong = coding_matrix(self.y.max() + 1, coding), 0
        for machines, held in self.folds:
            margins = machines.solve(code, C)[2][held]
            wrong += (decode(margins, code).argmax(axis=1) != self.y[held]).sum()
        return wrong / len(self.y)
