"""How often the audit warns: on random labels, and on shortcuts of known strength."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.timing import empty_cache
from covidlib.audit.checks import LEVEL, run_floors
from covidlib.data import Dataset, load_dataset
from covidlib.data.images import resized

SIZES = (24, 50, 100, 300)
NULL_TRIALS, PLANTED_TRIALS = 100, 25  # for each size, and each dataset or strength
SHARES = (0.2, 0.5, 1.0)  # of the cases that carry a frame


def audit_power() -> Iterator[dict[str, Any]]:
    # Many slices of a patient; and files of many sizes, with views and origins.
    unmarked = [load_dataset("covid_ct"), load_dataset("cohen_external")]
    shenzhen, rng = load_dataset("shenzhen_tb"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        plain, framed = (_saved(shenzhen, Path(folder), frame) for frame in (0, 16))
        for size in SIZES:
            trials = [_random(data, size, rng) for data in unmarked for _ in range(NULL_TRIALS)]
            yield _counted(size, "random labels", trials)
            for share in SHARES:
                trials = [_planted(plain, framed, size, share, rng) for _ in range(PLANTED_TRIALS)]
                yield _counted(size, f"a frame on {share:.0%} of cases", trials)


def _counted(size: int, kind: str, trials: list[Dataset]) -> dict[str, Any]:
    warned = sum((run_floors(data, "case")[1] < LEVEL).any() for data in trials)
    return {"images": size, "set": kind, "trials": len(trials), "warned": warned}


def _random(data: Dataset, size: int, rng: np.random.Generator) -> Dataset:
    """Images drawn at random, with every second patient called a case."""
    drawn = data.subset(data.table.index.isin(rng.choice(len(data), size, replace=False)))
    is_case = np.isin(drawn.groups, rng.permutation(np.unique(drawn.groups))[::2])
    return replace(drawn, table=drawn.table.assign(label=np.where(is_case, "case", "control")))


def _planted(
    plain: Dataset, framed: Dataset, size: int, share: float, rng: np.random.Generator
) -> Dataset:
    data = _random(plain, size, rng)
    cases = data.table.index[data.labels == "case"]
    marked = data.table.index.isin(rng.choice(cases, round(share * len(cases)), replace=False))
    framed_paths = data.table["file"].map(framed.table.set_index("file")["path"])
    return replace(data, table=data.table.assign(path=framed_paths.where(marked, data.paths)))


def _saved(data: Dataset, folder: Path, frame: int) -> Dataset:
    """The images at 256 px, with a mid-grey frame of so many pixels."""
    paths = [folder / f"{frame}-{number}.png" for number in range(len(data))]
    inside = np.pad(np.ones((256 - 2 * frame,) * 2, bool), frame)
    for source, target in zip(data.paths, paths, strict=True):
        Image.fromarray(np.where(inside, resized(source, 256), np.uint8(128))).save(target)
    return replace(data, table=data.table.assign(path=paths))
