"""Facts about each paper: ``<paper>.yaml`` describes it and ``<paper>.csv`` holds its numbers.

The study's own experiments are described in the same way, and have no numbers.
"""

import ast
import functools
import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from covidlib.errors import InputError
from covidlib.files import shipped

FOLDER = Path(__file__).parent


class Headline(BaseModel, extra="forbid"):
    """The result that a paper's abstract leads with."""

    model: str
    task: str
    split: str


class Paper(BaseModel, extra="forbid"):
    name: str
    title: str
    chapter: int
    modality: str
    phantoms: dict[str, Any]  # the dials of `make_phantoms` when the dataset is ``phantom``
    headline: Headline
    models: list[str]
    protocols: list[str]
    published_with: dict[str, Any] = {}  # parameters of the published run that are not defaults
    stand_in_methods: list[str] = []  # our own compact versions of other people's systems
    compares_all_pairs: bool = True  # so that memory limits the number of images
    choices: dict[str, list[str]] = {}  # the values that its own text settings can take
    scoring: dict[str, Any] = {}  # options of `evaluation.score`

    @property
    def notebook(self) -> Path:
        return shipped("notebooks") / f"{self.name}.ipynb"

    @property
    def reported(self) -> Path:
        return FOLDER / f"{self.name}.csv"

    def defaults(self) -> dict[str, Any]:
        """The plain assignments of the notebook's parameters cell."""
        cells = json.loads(self.notebook.read_text(encoding="utf-8"))["cells"]
        (cell,) = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
        lines = [n for n in ast.parse("".join(cell["source"])).body if isinstance(n, ast.Assign)]
        return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}


@functools.cache
def _described() -> dict[str, Paper]:
    papers = (
        Paper(name=path.stem, **yaml.safe_load(path.read_bytes())) for path in FOLDER.glob("*.yaml")
    )
    return {paper.name: paper for paper in sorted(papers, key=lambda paper: paper.chapter)}


def notebook_names() -> list[str]:
    """The papers and then our own experiments, in the book's order."""
    return list(_described())


def paper_names() -> list[str]:
    return [name for name, paper in _described().items() if paper.reported.exists()]


def load_paper(name: str) -> Paper:
    if name not in notebook_names():
        raise InputError(f"There is no paper {name!r}. Choose from: {', '.join(notebook_names())}.")
    return _described()[name]


def load_papers(names: list[str]) -> list[Paper]:
    """The named papers, each once. ``all`` means every paper, without our own experiments."""
    wanted = [one for name in names for one in (paper_names() if name == "all" else [name])]
    return [load_paper(name) for name in dict.fromkeys(wanted)]
