"""What a reader's own images, predictions and model take, from the command to its last file.

Each size starts from an empty cache, and each step finds there what the steps before it left.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.timing import empty_cache
from covidlib.data import write_phantoms

SIZES = (300, 30_000)
GRID = "{papers: own_model, datasets: scans.csv, seeds: [0, 1], settings: {lung_masks: none}}"
ASSESS = """
from sklearn.linear_model import RidgeClassifier
from covidlib.study import assess
assess(RidgeClassifier(), "scans.csv", lung_masks="none", seed=1)
"""
COMMANDS = {
    "audit": "audit scans.csv --out audit",
    "audit again": "audit scans.csv --out audit",
    "audit again, with predictions": "audit scans.csv --predictions mine.csv --out audit",
    "run own_model": "run own_model -p dataset scans.csv -p lung_masks none",
    "a grid of it, with one new seed": "run grid.yaml --out batch",
    "the finished grid, for its summary": "run grid.yaml --out batch",
    "claims": "claims --cases {half} --controls {half} --accuracy 0.9 --precision 0.9",
}


def commands() -> Iterator[dict[str, Any]]:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder, empty_cache():
            _write_inputs(Path(folder), size)
            steps = {
                step: ["-m", "covidlib", *command.format(half=size // 2).split()]
                for step, command in COMMANDS.items()
            } | {"assess, from Python": ["-c", ASSESS]}
            for step, arguments in steps.items():
                yield {"step": step, "images": size} | _measured(arguments, folder)


def _write_inputs(folder: Path, size: int) -> None:
    table = write_phantoms(folder, n_patients=size // 4, size=128, seed=11)
    rng = np.random.default_rng(0)
    facts = {"view": rng.choice(["AP", "PA"], size), "age": rng.integers(20, 90, size)}
    table[["file", "label", "patient"]].assign(**facts).to_csv(folder / "scans.csv", index=False)
    scores = 0.3 * (table["label"] == "covid") + 0.7 * rng.random(size)
    predictions = table[["file"]].assign(score=scores, fold=rng.integers(1, 6, size))
    predictions.to_csv(folder / "mine.csv", index=False)
    (folder / "grid.yaml").write_text(GRID)


def _measured(arguments: list[str], folder: str) -> dict[str, float]:
    """Seconds, and the most memory that the command's processes held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], cwd=folder)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return {"seconds": time.perf_counter() - start, "megabytes": peak / 1e6}
