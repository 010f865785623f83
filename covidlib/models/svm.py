"""Support vector classifiers: plain, with the best of several kernels, and Bayesian-tuned."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from covidlib._core.decision import HighestScore
from covidlib._core.errors import InputError, check_pairwise
from covidlib._core.folds import assign_folds
from covidlib.models.bayes import bayesian_search
from covidlib.models.gram import CODINGS, CrossValidation, Machines, coding_matrix, decode

# Each takes the products x·z / s², and for the radial kernel the two sets' squared lengths / s².
KERNELS = {
    "linear": lambda dot, left, right: dot,
    "quadratic": lambda dot, left, right: np.square(1 + dot),
    "cubic": lambda dot, left, right: np.square(1 + dot) * (1 + dot),
    "poly": lambda dot, left, right: np.square(dot) * dot,
    "rbf": lambda dot, left, right: np.exp(2 * dot - left[:, None] - right),
    "sigmoid": lambda dot, left, right: np.tanh(dot),
}


class _KernelClassifier(HighestScore, BaseEstimator):
    """What the classifiers share once they have settled on a kernel, a scale, a C and a coding."""

    kernel_: str
    scale_: float

    def _validated(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        check_pairwise(len(X), type(self).__name__)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("An SVM needs two classes or more, but got 1 class.")
        return X, y

    def _kernel(self, name: str, X: np.ndarray, Z: np.ndarray, products: np.ndarray) -> np.ndarray:
        lengths = [np.einsum("ij,ij->i", A, A) / self.scale_**2 for A in (X, Z)]
        return KERNELS[name](np.multiply(products, self.scale_**-2, dtype=float), *lengths)

    def _solve(
        self, X: np.ndarray, y: np.ndarray, products: np.ndarray, C: float, coding: str
    ) -> Self:
        self.code_ = coding_matrix(len(self.classes_), coding)
        machines = Machines(self._kernel(self.kernel_, X, X, products), y)
        duals, self.intercepts_, _ = machines.solve(self.code_, C)
        support = duals.any(axis=1)
        self.support_vectors_, self.duals_ = X[support], duals[support]
        return self

    def _centred(self, X: np.ndarray) -> np.ndarray:
        return X - self.centre_

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._centred(validate_data(self, X, dtype=[np.float64, np.float32], reset=False))
        kernel = self._kernel(self.kernel_, X, self.support_vectors_, X @ self.support_vectors_.T)
        margins = kernel @ self.duals_ + self.intercepts_
        return margins[:, 0] if len(self.classes_) == 2 else decode(margins, self.code_)


class SVM(_KernelClassifier):
    """A one-against-one SVM. Given several kernels or values of C, it picks by cross-validation.

    Parameters
    ----------
    kernel : str or sequence of str
        linear, quadratic ``(1 + x·z/s²)²``, cubic, poly ``(x·z/s²)³``, rbf or sigmoid.
    C : float or sequence of float
    scale : float or "auto"
        The kernel scale s. ``auto`` makes s² the number of features times their variance, as
        scikit-learn's default does.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SVM(kernel=("linear", "rbf")).fit(X, y).predict(X[::50]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        kernel: str | Sequence[str] = "linear",
        C: float | Sequence[float] = 1.0,
        scale: float | str = 1.0,
        n_folds: int = 5,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.scale = scale
        self.n_folds = n_folds
        self.random_state = random_state

    def candidates(self) -> dict[str, SVM]:
        """An SVM for each kernel and C."""
        kernels, boxes = np.atleast_1d(self.kernel).tolist(), np.atleast_1d(self.C).tolist()
        candidates = {}
        for kernel, C in product(kernels, boxes):
            name = f"{kernel}, C={C:g}" if len(boxes) > 1 else kernel
            candidates[name] = clone(self).set_params(kernel=kernel, C=C)
        return candidates

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = self._validated(X, y)
        kernels, boxes = np.atleast_1d(self.kernel).tolist(), np.atleast_1d(self.C).tolist()
        if not min(boxes) > 0:
            raise InputError(f"C must be positive, not {self.C!r}.")
        if not set(kernels) <= set(KERNELS):
            raise InputError(f"kernel must be among {', '.join(KERNELS)}, not {self.kernel!r}.")
        self.scale_ = float(
            np.sqrt(X.shape[1] * X.var()) or 1 if self.scale == "auto" else self.scale
        )
        # Where the kernel allows it, centring keeps the digits that single precision would lose.
        shiftable = set(kernels) <= {"linear", "rbf"}
        self.centre_ = X.mean(axis=0) if shiftable else np.zeros_like(X[0])
        X = self._centred(X)
        products, errors = X @ X.T, {(kernels[0], boxes[0]): 0.0}
        if len(kernels) * len(boxes) > 1:
            folds = assign_folds(y, groups, self.n_folds, self.random_state)
            for kernel in kernels:
                validation = CrossValidation(self._kernel(kernel, X, X, products), y, folds)
                errors |= {(kernel, C): validation.error(C) for C in boxes}
                del validation  # before the next kernel's is built
        self.kernel_, self.C_ = min(errors, key=errors.__getitem__)
        return self._solve(X, y, products, self.C_, "one_vs_one")

    def summary(self) -> dict[str, Any]:
        return {"choice": self.kernel_}


class BayesianSVM(_KernelClassifier):
    """A linear SVM tuned as by MATLAB's ``fitcecoc(..., 'OptimizeHyperparameters', 'auto')``.

    The box constraint C and the kernel scale s each range over 1e-3 to 1e3, and the coding is one
    against one or one against all. With a linear kernel only C / s² matters.

    Attributes
    ----------
    trials_ : list of (C / s², coding, cross-validated error)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> len(BayesianSVM(n_evaluations=8).fit(X, y).trials_)
    8
    """

    def __init__(self, n_evaluations: int = 30, n_folds: int = 5, random_state: int = 0) -> None:
        self.n_evaluations = n_evaluations
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = self._validated(X, y)
        self.kernel_, self.scale_, self.centre_ = "linear", 1.0, X.mean(axis=0)
        X = self._centred(X)
        products = (X @ X.T).astype(float)
        folds = assign_folds(y, groups, self.n_folds, self.random_state)
        validation = CrossValidation(products, y, folds)
        rng = np.random.default_rng(self.random_state)
        log_box, log_scale = rng.uniform(-3, 3, (2, 500))
        exponents = log_box - 2 * log_scale
        codings = rng.integers(1 + (len(self.classes_) > 2), size=500)
        settings = [(10**e, CODINGS[c]) for e, c in zip(exponents, codings, strict=True)]
        pool = np.column_stack([(exponents + 9) / 18, codings / 4])
        errors = bayesian_search(lambda i: validation.error(*settings[i]), pool, self.n_evaluations)
        self.trials_ = [(*settings[i], error) for i, error in errors.items()]
        self.C_, self.coding_, self.error_ = min(self.trials_, key=lambda trial: trial[2])
        return self._solve(X, y, products, self.C_, self.coding_)

    def summary(self) -> dict[str, Any]:
        errors = np.minimum.accumulate([error for *_, error in self.trials_])
        return {"log10_C": np.log10(self.C_), "inner_error": self.error_, "tuning_errors": errors}
