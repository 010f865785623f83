"""Reading a grid of runs: papers × datasets × seeds × settings."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint
from covidlib._core.yaml_files import OneOrMore, read_yaml
from covidlib.cli.jobs import Job
from covidlib.cli.runner import check_run
from covidlib.data.manifest import short_name
from covidlib.papers import Paper, load_papers
from covidlib.papers.settings import own_path

MAX_RUNS = 10_000


class Grid(BaseModel, extra="forbid"):
    papers: OneOrMore[str]
    datasets: OneOrMore[str] | None = None
    seeds: OneOrMore[Any] = [0]
    settings: dict[str, OneOrMore[Any]] = {}


def read_grid(path: Path, overrides: Mapping[str, Any]) -> list[Job]:
    """Every run of a grid file, checked. `overrides` replace its values."""
    grid = read_yaml(path, Grid)
    if misplaced := grid.settings.keys() & {"dataset", "seed"}:
        raise InputError(f"{path}: list {misplaced.pop()}s at the top, not under settings.")
    axes = (
        {"seed": grid.seeds} | ({"dataset": grid.datasets} if grid.datasets else {}) | grid.settings
    )
    for name, values in axes.items():
        if name in ("models", "protocols") and not isinstance(values[0], list):
            axes[name] = [values]  # one list of names is one setting
        else:
            axes[name] = [_located(name, value, path.parent) for value in values]
    axes |= {name: [_located(name, value, Path())] for name, value in overrides.items()}
    papers, names = load_papers(grid.papers), _names_of_own_files(axes)
    jobs: list[Job] = []
    known = {name for paper in papers for name in paper.defaults()}
    for paper in papers:
        # A setting that only other papers have is theirs; one that no paper has is a mistake.
        own = {n: values for n, values in axes.items() if n in paper.defaults() or n not in known}
        if len(jobs) + math.prod(map(len, own.values())) > MAX_RUNS:
            raise InputError(f"{path} has more than {MAX_RUNS:,} runs. Split it.")
        for chosen in product(*own.values()):
            parameters = check_run(paper, dict(zip(own, chosen, strict=True)))
            shown = {
                n: names[value] if own_path(n, value) else value for n, value in parameters.items()
            }
            jobs.append(Job(_folder_name(paper, parameters), paper, parameters, shown))
    return list({job.name: job for job in jobs}.values())


def _folder_name(paper: Paper, parameters: dict[str, Any]) -> str:
    """A run's folder under ``--out``. It does not change when the grid grows."""
    values = paper.defaults() | parameters
    identity = fingerprint(json.dumps(values | {"n_jobs": None}, sort_keys=True))[:8]
    dataset = re.sub(r"[^A-Za-z0-9_]+", "-", Path(values["dataset"]).name)[:40]
    return f"{paper.name}/{dataset}-seed{values['seed']}-{identity}"


def _located(name: str, value: Any, folder: Path) -> Any:
    """A path from `folder`, made absolute for workers. Any other value stays as it is."""
    if not own_path(name, value):
        return value
    return str((folder / Path(value.replace("\\", "/")).expanduser()).resolve())


def _names_of_own_files(axes: Mapping[str, list[Any]]) -> dict[str, str]:
    """Each path's own name. Of several with one name, the second is ``name (2)``, and so on."""
    paths = dict.fromkeys(v for name, values in axes.items() for v in values if own_path(name, v))
    names, counts = {}, Counter[str]()
    for path in paths:
        name = short_name(path)
        counts[name] += 1
        names[path] = name if counts[name] == 1 else f"{name} ({counts[name]})"
    return names
