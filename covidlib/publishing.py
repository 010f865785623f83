"""Copying finished runs into the book. Nothing else writes to `book/chapters/` or `results/`."""

import io
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from covidlib.errors import InputError
from covidlib.files import copy_together, replacing
from covidlib.papers import Paper, paper_names
from covidlib.results import RESULT_FILES, Run, grid_folders
from covidlib.runner import check_run
from covidlib.settings import check_parameters

OF_THE_MACHINE = {"weights_dir", "n_jobs", "device"}


def check_publishable(paper: Paper, parameters: Mapping[str, Any]) -> None:
    given, usual = check_run(paper, parameters), check_parameters(paper, {}).model_dump()
    allowed = OF_THE_MACHINE | ({"weights"} if given.get("weights") != "random" else set())
    if changed := [name for name in given if given[name] != usual[name] and name not in allowed]:
        raise InputError(f"--publish takes a paper's whole run. Leave out: {', '.join(changed)}.")


def check_grid_publishable(grid: Path, overrides: Mapping[str, Any], root: Path) -> None:
    if grid.resolve().parent != (root / "grids").resolve():
        raise InputError(f"--publish takes one of the book's own grids, in {root / 'grids'}.")
    if changed := [name for name in overrides if name not in OF_THE_MACHINE]:
        raise InputError(f"--publish takes a grid as it is. Leave out: {', '.join(changed)}.")


def publish(paper: Paper, folder: Path, root: Path) -> None:
    """Copy a finished run into the book's `book/chapters/` and `results/`."""
    if not Run.load(folder).info["comparable"]:
        raise InputError(f"{folder} does not repeat the paper, so it cannot be published.")
    chapter = {folder / f"{paper.name}.ipynb": root / "book" / "chapters" / f"{paper.name}.ipynb"}
    copy_together(chapter | {folder / n: root / "results" / paper.name / n for n in RESULT_FILES})


def redraw_headline(root: Path) -> None:
    """Draw the README's figure from the published runs. It carries its numbers as text."""
    # Every `covidlib run` imports this module, and few need the plotting libraries.
    from covidlib.report.headlines import ladders
    from covidlib.report.style import collected

    with collected() as pictures:
        ladders([Run.load(root / "results" / name) for name in paper_names()])
    (png, alt), notes = pictures[0], PngInfo()
    notes.add_text("Description", alt)
    with replacing(root / "results" / "headline.png") as scratch:
        Image.open(io.BytesIO(png)).save(scratch, "PNG", pnginfo=notes)


def publish_grid(out: Path, target: Path) -> None:
    """Copy a finished grid's result files, and remove the runs that it no longer has."""
    kept = [folder.relative_to(out) for folder in grid_folders(out)]
    names = [*(folder / name for folder in kept for name in RESULT_FILES), Path("runs.csv")]
    copy_together({out / name: target / name for name in names})
    for folder in target.glob("*/*/"):
        if folder.relative_to(target) not in kept:
            shutil.rmtree(folder)
