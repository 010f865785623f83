"""Time and memory of the public estimators and commands, at one size and at ten times that.

The images are phantoms and the features are random, so no stage was tuned to them.
"""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sklearn.base import clone
from sklearn.datasets import make_classification

from benchmarks.timing import empty_cache
from covidlib import features, imaging, models, selection
from covidlib._core.memory import release_memory
from covidlib.audit import checks
from covidlib.data import load_dataset, make_phantoms, write_phantoms
from covidlib.imaging.thresholds import bounding_box

ON_IMAGES = [
    imaging.Resize(224),
    imaging.Equalise(),
    imaging.Diffuse(),
    imaging.GlobalThreshold(),
    imaging.RegionOfInterest(),
    imaging.TextureMaps(),
    imaging.Augment(),
    features.PyramidFeatures(),
    features.HOG(),
    features.DeepFeatures(weights="random", device="cpu"),
    *(kind(epochs=1, device="cpu") for kind in (models.DCCNet, models.AlexNet, models.SmallCNN)),
    *(kind(epochs=1, device="cpu") for kind in (models.SegNet, models.TinyYOLO)),
]
ON_FEATURES = [
    features.MovingMean(),
    selection.ReliefF(),
    selection.NCA(),
    selection.RFINCA(),
    selection.PSOSelector(n_iterations=20),
    selection.ACOSelector(n_iterations=20),
    models.SCGClassifier(),
    models.SVM(("linear", "quadratic", "cubic")),
    models.BayesianSVM(),
    models.KNN((1, 3, 5)),
]


def growth() -> Iterator[dict[str, Any]]:
    images, masks, table = make_phantoms(n_patients=250, size=128, seed=11)
    mixed = np.random.default_rng(0).permutation(len(images))
    targets = {"SegNet": masks, "TinyYOLO": np.array([bounding_box(mask) for mask in masks])}
    for step in ON_IMAGES:
        y = targets.get(type(step).__name__, table["label"].to_numpy(str))
        yield _at_two_sizes(type(step).__name__, partial(_use, step, images[mixed], y[mixed]), 100)
    X, y = make_classification(3000, 1000, n_informative=30, random_state=11)
    for step in ON_FEATURES:
        yield _at_two_sizes(type(step).__name__, partial(_use, step, np.float32(X / 10), y), 300)
    with tempfile.TemporaryDirectory() as folder:
        for n in (40, 200, 2000):
            write_phantoms(Path(folder, str(n)), n_patients=n // 4, size=128, seed=11)
        yield _at_two_sizes(
            "audit", lambda n: checks.audit(load_dataset(Path(folder, str(n)))), 200
        )


def _use(step: Any, X: np.ndarray, y: np.ndarray, n: int) -> None:
    step, X, y = clone(step), X[:n], y[:n]
    if hasattr(step, "fit_resample"):
        step.fit_resample(X, y)
    else:
        getattr(step.fit(X, y), "predict" if hasattr(step, "predict") else "transform")(X)


def _at_two_sizes(stage: str, work: Callable[[int], Any], n: int) -> dict[str, Any]:
    _measured(partial(work, 40))  # compiles the kernels
    small, large = (_measured(partial(work, size)) for size in (n, 10 * n))
    return {"stage": stage, "images": n} | small | {f"{k}_at_10x": v for k, v in large.items()}


def _measured(work: Callable[[], Any]) -> dict[str, float]:
    """Seconds from an empty cache, and the most that the resident memory rose."""
    release_memory()
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    with empty_cache():
        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        done.set()
    return {"seconds": seconds, "megabytes": (max(resident) - resident[0]) / 1e6}
