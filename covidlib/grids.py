"""Reading a grid of runs: papers × datasets × seeds × settings."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from covidlib.data.manifest import manifest
from covidlib.errors import InputError
from covidlib.fingerprint import fingerprint
from covidlib.papers import Paper, load_papers
from covidlib.runner import check_run

PATH_PARAMETERS = ("dataset", "external_dataset", "weights_dir")
MAX_RUNS = 10_000


def _axis(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


Axis = Annotated[list[Any], BeforeValidator(_axis), Field(min_length=1)]


class Grid(BaseModel, extra="forbid"):
    papers: Axis
    datasets: Axis | None = None
    seeds: Axis = [0]
    settings: dict[str, Axis] = {}


@dataclass(frozen=True)
class Job:
    paper: Paper
    parameters: dict[str, Any]

    @property
    def name(self) -> str:
        """Its folder under ``--out``. It does not change when the grid grows."""
        values = self.paper.defaults() | self.parameters
        identity = fingerprint(json.dumps(values | {"n_jobs": None}, sort_keys=True))[:8]
        dataset = re.sub(r"[^A-Za-z0-9_]+", "-", Path(values["dataset"]).name)[:40]
        return f"{self.paper.name}/{dataset}-seed{values['seed']}-{identity}"


def read_grid(path: Path, overrides: Mapping[str, Any]) -> list[Job]:
    """Every run of a grid file, checked. `overrides` replace its values."""
    try:
        # Every value is read as text, so that 007 and "no" stay names; the notebook types them.
        grid = Grid.model_validate(yaml.load(path.read_bytes(), yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {faults}. Give papers, datasets, seeds and settings.") from None
    if misplaced := grid.settings.keys() & {"dataset", "seed"}:
        raise InputError(f"{path}: list {misplaced.pop()}s at the top, not under settings.")
    axes = (
        {"seed": grid.seeds} | ({"dataset": grid.datasets} if grid.datasets else {}) | grid.settings
    )
    for name, values in axes.items():
        if name in ("models", "protocols") and not isinstance(values[0], list):
            axes[name] = [values]  # one list of names is one setting
        elif name in PATH_PARAMETERS:
            axes[name] = [_located(value, path.parent) for value in values]
    for name, value in overrides.items():
        axes[name] = [_located(value, Path()) if name in PATH_PARAMETERS else value]
    papers = load_papers(list(map(str, grid.papers)))
    jobs: list[Job] = []
    known = {name for paper in papers for name in paper.defaults()}
    for paper in papers:
        # A setting that only other papers have is theirs; one that no paper has is a mistake.
        own = {n: values for n, values in axes.items() if n in paper.defaults() or n not in known}
        if len(jobs) + math.prod(map(len, own.values())) > MAX_RUNS:
            raise InputError(f"{path} has more than {MAX_RUNS:,} runs. Split it.")
        for chosen in product(*own.values()):
            jobs.append(Job(paper, check_run(paper, dict(zip(own, chosen, strict=True)))))
    return list({job.name: job for job in jobs}.values())


def _located(value: Any, folder: Path) -> Any:
    """A path from `folder`, made absolute for workers; a name stays a name."""
    if value in ("null", "~", ""):
        return None
    if not isinstance(value, str) or value in ("phantom", "auto", "none", *manifest()):
        return value
    return str((folder / Path(value.replace("\\", "/")).expanduser()).resolve())
