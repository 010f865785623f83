"""Facts about each paper: ``<paper>.yaml`` describes it, ``<paper>.csv`` holds its numbers, and
``<paper>.seal`` the hashes of its notebook's cells. None is read from a file that users edit.

The study's own experiments are described in the same way, and have no numbers.
"""

import functools
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from covidlib._core.errors import InputError
from covidlib._core.files import shipped

FOLDER = Path(__file__).parent
COMMON_DEFAULTS = {
    "dataset": None,
    "profile": "full",
    "weights": "paper",
    "models": "all",
    "protocols": "all",
    "external_dataset": "auto",
    "positive": None,
    "seed": 0,
    "device": "auto",
    "n_jobs": 2,
    "show_images": False,
    "output_dir": None,
}


class Headline(BaseModel, extra="forbid"):
    """The result that a paper's abstract leads with."""

    model: str
    task: str
    split: str


class OpenPoints(BaseModel, extra="forbid"):
    """What a paper's text leaves open."""

    settings: list[str] = []
    of_the_data: list[str] = []  # those settings that change the images, and not the method
    knowing_the_target: dict[str, Any] = {}  # values first tried with the paper's number in view
    suspected_leaks: list[str] = []  # protocols with a leak that is only our guess


class Paper(BaseModel, extra="forbid"):
    name: str
    title: str
    chapter: int
    modality: str
    phantoms: dict[str, Any]  # the dials of `make_phantoms` when the dataset is ``phantom``
    headline: Headline
    own_defaults: dict[str, Any]  # its dataset, and its own settings
    models: list[str]
    protocols: list[str]
    open_points: OpenPoints = OpenPoints()
    images: dict[str, int] = {}  # in the paper's own data: cases first, then the healthy controls
    share_of_images: dict[str, float] = {}  # for models that it ran on only some of them
    tested: dict[str, tuple[int, int]] = {}  # a model's test cases and controls, where it says
    external_protocols: list[str] = ["external"]  # those that need the external dataset
    published_with: dict[str, Any] = {}  # parameters of the published run that are not defaults
    stand_in_methods: list[str] = []  # our own compact versions of other people's systems
    untimed: list[str] = []  # models whose printed time is of a step that we do not time
    is_template: bool = False  # its notebook is there to be edited
    compares_all_pairs: bool = True  # so that memory limits the number of images
    copies_setting: str | None = None  # the setting that multiplies that number
    choices: dict[str, list[str]] = {}  # the values that its own text settings can take
    scoring: dict[str, Any] = {}  # options of `evaluation.score`
    colours: dict[str, str] = {}  # of its own protocols
    calls: dict[str, str] = {}  # its own name for a metric, where that is not ours
    words: dict[str, str] = {}  # how tables write its own protocols and measurements

    @property
    def notebook(self) -> Path:
        return shipped("notebooks") / f"{self.name}.ipynb"

    @property
    def reported(self) -> Path:
        return FOLDER / f"{self.name}.csv"

    @property
    def seal(self) -> Path:
        return FOLDER / f"{self.name}.seal"

    def class_sizes(self, model: str, split: str, part: str = "test") -> dict[str, float]:
        """How many of the paper's images a stratified split would put in one part."""
        share = self.share_of_images.get(model, 1)
        if split.startswith("holdout"):
            trained = int(split.removeprefix("holdout")) / 100
            share *= trained if part == "train" else 1 - trained
        return {label: share * count for label, count in self.images.items()}

    def defaults(self) -> dict[str, Any]:
        """What the paper did, as the parameters of its notebook."""
        return COMMON_DEFAULTS | self.own_defaults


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
