"""The runs that a book is made of: the published ones, or a reader's own where they exist."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from book._ext.stored_readings import Readings
from covidlib._core.outputs import finish_writing
from covidlib.papers import notebook_names, paper_names
from covidlib.results import Run, grid_folders, read_table, select

load_run = functools.cache(Run.load)


@dataclass(frozen=True)
class Sources:
    root: Path
    runs: Path | None = None

    def published(self, name: str) -> Path:
        return self.root / "results" / name

    def notebooks(self) -> list[str]:
        """Those that have a published run."""
        return [name for name in notebook_names() if self.published(name).exists()]

    def files(self, name: str) -> tuple[Path, Path]:
        """A chapter's executed notebook and its result folder."""
        if self.runs and (self.runs / name / "run.json").exists():
            return self.runs / name / f"{name}.ipynb", self.runs / name
        folder, notebook = self.published(name), f"{name}.ipynb"
        finish_writing(folder)
        # Publishing ends by moving the notebook out of the folder, unless it is cut short.
        place = folder if (folder / notebook).exists() else self.root / "book" / "chapters"
        return place / notebook, folder

    def is_whole(self, name: str) -> bool:
        """Whether a chapter's run has everything that the findings speak of."""
        info = load_run(self.files(name)[1]).info
        given = info["parameters"]
        narrowed = any("all" not in given[kind] for kind in ("models", "protocols"))
        return info["comparable"] and not narrowed and given["external_dataset"] == "auto"

    def run(self, name: str) -> Run:
        """The run to quote for a notebook, or for ``grid/notebook/dataset``."""
        if "/" not in name:
            run = load_run(self.files(name)[1] if self.is_whole(name) else self.published(name))
            others = [other.scores for other in self.grid(f"seeds/{name}")]
            return replace(run, other_seeds=pd.concat(others)) if others else run
        grid, *wanted = name.split("/")
        for run in self.grid(grid):
            if [run.info["paper"], run.info["data"]["name"]] == wanted:
                return run
        raise LookupError(f"the grid {grid} has no run of {' on '.join(wanted)}")

    def papers(self) -> list[Run]:
        return [self.run(name) for name in paper_names()]

    def readings(self, paper: str) -> pd.DataFrame:
        """A paper's rows of ``readings.csv``; the reader's own if they have run them all."""
        if self.runs and (folders := grid_folders(self.runs / "readings" / paper)):
            return Readings.of(list(map(load_run, folders))).scores()
        table = read_table(self.published("readings.csv"))
        return select(table, paper=paper).astype({"accuracy": float, "balanced_accuracy": float})

    def grid_names(self) -> list[str]:
        """The book's grids that are published as whole runs."""
        folder = self.root / "grids"
        names = [path.relative_to(folder).with_suffix("") for path in folder.rglob("*.yaml")]
        return sorted(name.as_posix() for name in names if grid_folders(self.published(str(name))))

    def grid(self, name: str) -> list[Run]:
        """A grid's runs: the reader's if they are the same runs, and all done."""
        published = grid_folders(self.published(name))
        rerun = grid_folders(self.runs / name) if self.runs else []
        same = list(map(_without_hash, rerun)) == list(map(_without_hash, published))
        return list(map(load_run, rerun if same else published))


def _without_hash(folder: Path) -> str:
    """A run's dataset and seed. The hash after them changes when a paper gains a parameter."""
    return folder.name.rpartition("-")[0]
