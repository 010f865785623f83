"""Feature selection and tuning, on the features that the chapters use."""

from collections.abc import Iterator
from functools import cache

import numba
import numpy as np
from fast_select import ReliefF as FastSelectReliefF
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from benchmarks.timing import Comparison, race
from covidlib._core.folds import assign_folds
from covidlib._core.per_image import PerImage, map_threads, transform_cached
from covidlib.data import load_dataset
from covidlib.features import DeepFeatures, MovingMean, PyramidFeatures
from covidlib.imaging import Resize
from covidlib.models.gram import CrossValidation
from covidlib.models.smo import smo
from covidlib.selection import ReliefF
from covidlib.selection.fitness import NearestNeighbourError
from covidlib.selection.nca import nca_loss

THREADS = numba.get_num_threads()


def features(name: str, *steps: PerImage) -> tuple[np.ndarray, np.ndarray]:
    data = load_dataset(name)
    return transform_cached(steps, data.paths), np.unique(data.labels, return_inverse=True)[1]


@cache
def ct_features() -> tuple[np.ndarray, np.ndarray]:
    X, y = features("covid_ct", PyramidFeatures())
    return minmax_scale(X), y


def relieff() -> Iterator[Comparison]:
    X, y = ct_features()
    # With no discrete features, as in MATLAB, the peer also skips a slow check.
    peer = FastSelectReliefF(discrete_limit=1, n_neighbors=10, backend="cpu", n_jobs=THREADS)
    ours, theirs, *seconds = race(lambda: ReliefF(10).fit(X, y), lambda: peer.fit(X, y))
    gap = np.abs(ours.feature_importances_ - theirs.feature_importances_).max()
    assert gap < 1e-3
    yield Comparison(
        "ReliefF",
        "fast-select",
        f"{len(X)} × {X.shape[1]:,}",
        5,
        *seconds,
        f"weights within {gap:.0e}",
    )


def nca_step() -> Iterator[Comparison]:
    X, y = ct_features()
    # Small weights leave no pair negligible, which is the slowest case for us.
    weights, penalty = np.random.default_rng(0).uniform(0, 0.05, X.shape[1]), 1 / len(X)
    ours, theirs, *seconds = race(
        lambda: nca_loss(weights, X, y, penalty), lambda: pdist_nca_loss(weights, X, y, penalty), 2
    )
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), atol=1e-6)
    yield Comparison(
        "NCA loss and gradient",
        "SciPy's pdist and NumPy",
        f"{len(X)} × {X.shape[1]:,}",
        10,
        *seconds,
        "equal to 1e-6",
    )


def pdist_nca_loss(
    weights: np.ndarray, X: np.ndarray, y: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """On threads, and in panels of columns that fit the cache."""
    panels = np.array_split(np.arange(X.shape[1]), X.shape[1] // 256)
    distances = squareform(
        sum(map_threads(lambda c: pdist(X.take(c, 1) * weights[c] ** 2, "cityblock"), panels))
    )
    np.fill_diagonal(distances, np.inf)
    picks, same = softmax(-distances, axis=1), y[:, None] == y
    correct = (picks * same).sum(axis=1)
    pull = picks * (same - correct[:, None]) / len(X)
    pull = (pull + pull.T).astype(X.dtype)

    def differences(columns: np.ndarray) -> np.ndarray:
        panel = X.take(columns, 1)
        return sum(pull[i, :i] @ np.abs(panel[:i] - panel[i]) for i in range(len(X)))

    slopes = np.concatenate(map_threads(differences, panels))
    return penalty * (weights**2).sum() - correct.mean(), 2 * weights * (penalty + slopes)


def swarm_fitness() -> Iterator[Comparison]:
    layers = ["resnet50/fc1000", "resnet101/fc1000", "inception_resnet_v2/predictions"]
    X, y = features("radiography_3class", Resize(224), DeepFeatures(layers, "stand_in"))
    folds, masks = (
        assign_folds(y, None, 2, 0),
        np.random.default_rng(0).random((20, X.shape[1])) < 0.5,
    )
    fitness = NearestNeighbourError(X, y, folds == 0)

    def error(mask: np.ndarray) -> float:
        scores = cross_val_score(
            KNeighborsClassifier(1), X.compress(mask, 1), y, cv=PredefinedSplit(folds)
        )
        return 1 - np.average(scores, weights=np.bincount(folds))

    ours, theirs, *seconds = race(
        lambda: list(map(fitness, masks)), lambda: list(map(error, masks))
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    work = f"20 masks of {len(X):,} × {X.shape[1]:,}"
    yield Comparison(
        "Swarm fitness", "scikit-learn's cross_val_score", work, 5, *seconds, "identical errors"
    )


def svm_tuning() -> Iterator[Comparison]:
    """The easy case, and the one that takes Ozcan's run its time."""
    cases = {
        "separable classes": (["alexnet/fc6", "resnet50/fc1000"], [0, 1]),
        "overlapping classes": (["resnet50/fc1000"], [1, 2]),
    }
    for case, (layers, classes) in cases.items():
        X, y = features("ozturk_cxr", DeepFeatures(layers, "stand_in"))
        used = np.isin(y, classes)
        X, y = MovingMean().fit_transform(minmax_scale(X[used])), (y[used] == classes[1]) * 1
        yield _tuning(case, X - X.mean(axis=0), y)


def _tuning(case: str, X: np.ndarray, y: np.ndarray) -> Comparison:
    folds, rng = assign_folds(y, None, 5, 0), np.random.default_rng(0)
    boxes = 10 ** (rng.uniform(-3, 3, 30) - 2 * rng.uniform(-3, 3, 30))
    peer = GridSearchCV(
        SVC(kernel="precomputed"),
        {"C": boxes},
        cv=PredefinedSplit(folds),
        n_jobs=THREADS,
        refit=False,
    )

    def errors() -> list[float]:
        validation = CrossValidation((X @ X.T).astype(float), y, folds)
        return [validation.error(C) for C in boxes]

    ours, search, *seconds = race(
        errors, lambda: peer.fit((X @ X.T).astype(float), y).cv_results_, 2
    )
    accuracies = np.array([search[f"split{k}_test_score"] for k in range(5)])
    theirs = 1 - np.average(accuracies, axis=0, weights=np.bincount(folds))
    # Both stop within a tolerance, so an image that lies on the boundary may fall either way.
    apart = round(np.abs(ours - theirs).max() * len(y))
    assert apart <= (0 if case == "separable classes" else 0.005 * len(y))
    work, agreement = f"30 candidates on {len(X)} × {X.shape[1]:,}", f"errors within {apart} images"
    return Comparison(
        f"SVM tuning, {case}", "GridSearchCV on a Gram matrix", work, 2, *seconds, agreement
    )


def svm_solver() -> Iterator[Comparison]:
    X, y = features("ozturk_cxr", DeepFeatures("resnet50/fc1000"))
    X, sides = minmax_scale(X).astype(float), np.where(y == 2, 1, -1)
    kernel = (X - X.mean(axis=0)) @ (X - X.mean(axis=0)).T
    ours, theirs, *seconds = race(
        lambda: smo(kernel, sides, 1.0)[2], lambda: SVC(kernel="precomputed").fit(kernel, sides)
    )
    gap = np.abs(ours - theirs.decision_function(kernel)).max()
    assert gap < 0.02
    work, peer = f"{len(X):,} X-rays, one thread", "LIBSVM on the same Gram matrix"
    yield Comparison("One SVM", peer, work, 2, *seconds, f"margins within {gap:.0e}")
