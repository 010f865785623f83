"""Taking a paper's method from its own notebook, so that no second copy of it can drift away."""

from types import SimpleNamespace
from typing import Any

import nbformat

from covidlib._core.errors import InputError
from covidlib.papers import load_paper
from covidlib.papers.cells import cell_hash, sealed_cells
from covidlib.study.study import Study

SHARED = {"profile", "weights", "weights_dir", "seed", "device", "n_jobs"}


def borrow(study: Study, name: str, **parameters: Any) -> SimpleNamespace:
    """Run a notebook's cells that are tagged ``method``, and return what they define.

    They get the paper's settings, but the study's profile, weights, seed and device.
    """
    paper = load_paper(name)
    names = paper.defaults() | study.settings.model_dump(include=SHARED) | parameters
    names["study"] = study
    for cell in nbformat.read(paper.notebook, 4).cells:
        if "method" in cell.metadata.get("tags", []):
            if cell_hash(cell.source) not in sealed_cells(paper):
                raise InputError(
                    f"The method in {paper.notebook} has been edited. Restore it; or, if it is to"
                    f" be the paper's pipeline from now on, run `covidlib seal {name}`."
                )
            exec(cell.source, names)
    return SimpleNamespace(**names)
