"""Checking a notebook's parameters before any work."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, create_model

from covidlib._core.errors import InputError
from covidlib._core.user_code import names_a_file, source_of
from covidlib.data.manifest import existing, is_named, short_name
from covidlib.papers import Paper

PATH_PARAMETERS = ("dataset", "external_dataset", "weights_dir")


def _names(value: Any) -> Any:
    """Accept ``a,b`` and ``[a, b]``, as typed on a command line, beside a real list."""
    if isinstance(value, str):
        value = (
            yaml.safe_load(value) if re.fullmatch(r"\[[\w\s,+'\"]*\]", value) else value.split(",")
        )
    return [str(name).strip() for name in value] if isinstance(value, list | tuple) else value


def _text(value: Any) -> Any:
    """papermill turns a class called ``1`` or a folder called ``2020`` into a number."""
    if isinstance(value, Path):  # it must not pass for the name of a dataset
        return str(value) if len(value.parts) > 1 else f"./{value}"
    return str(value) if isinstance(value, int | float) else value


Names = Annotated[list[str], BeforeValidator(_names), Field(min_length=1)]
Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]


class Settings(BaseModel, extra="forbid"):
    """The parameters that every notebook takes."""

    dataset: Text
    profile: Literal["full", "quick"]
    weights: Literal["paper", "stand_in", "random"]
    models: Names
    protocols: Names
    external_dataset: Text | None
    positive: Text | None
    seed: int = Field(ge=0, lt=2**31)
    device: str = Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    n_jobs: int = Field(ge=-1)
    show_images: bool
    output_dir: Text | None
    folds: int


def check_parameters(paper: Paper, given: Mapping[str, Any]) -> Settings:
    """The paper's defaults, overridden by `given`, with every fault named in one error."""
    defaults = paper.defaults()
    faults = [_unknown("parameter", name, list(defaults)) for name in given if name not in defaults]
    own = {n: _field(value) for n, value in defaults.items() if n not in Settings.model_fields}
    own["folds"] = int, Field(ge=min(defaults["folds"], 2))  # 1 only where it means a hold-out
    own |= {name: (Literal[*allowed], ...) for name, allowed in paper.choices.items()}
    values = defaults | {name: value for name, value in given.items() if name in defaults}
    try:
        settings = create_model("Settings", __base__=Settings, **own)(**values)
    except ValidationError as error:
        faults += [f"{e['loc'][0]}: {e['msg']}, not {e['input']!r}" for e in error.errors()]
    else:
        settings.models = [paper.headline.model if m == "headline" else m for m in settings.models]
        for kind, known in (("models", paper.models), ("protocols", paper.protocols)):
            names = [name for name in getattr(settings, kind) if name not in ("all", *known)]
            faults += [f"{kind}: {_unknown(kind[:-1], name, known)}" for name in names]
        if settings.n_jobs == 0:
            faults.append("n_jobs: give 1 or more, or -1 for every core")
    if faults:
        raise InputError("\n  ".join([f"{paper.name} cannot run:", *faults]))
    return settings


def own_path(name: str, value: Any) -> Path | None:
    """The user's file or folder that a parameter names; None for any other value."""
    if name == "builder" and isinstance(value, str) and names_a_file(value):
        return Path(value)
    if name not in PATH_PARAMETERS or not isinstance(value, str):
        return None
    is_keyword = name == "external_dataset" and value.lower() in ("auto", "none")
    return None if is_keyword or (name != "weights_dir" and is_named(value)) else Path(value)


def check_paths(settings: Settings) -> None:
    for name in ("dataset", "external_dataset"):
        if own_path(name, value := getattr(settings, name)):
            existing(value, name)
    if builder := getattr(settings, "builder", None):
        source_of(builder, "builder")


def shareable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters for outputs, which name no folder above a user's own files."""
    return {
        n: short_name(value) if own_path(n, value) else value for n, value in parameters.items()
    }


def _field(default: Any) -> Any:
    """A paper's own setting has the type of its default. No number is negative, nor any count 0."""
    if default is None:
        return Text | None, None
    if type(default) is int:
        return int, Field(ge=1)
    if type(default) is float:
        return float, Field(ge=0, allow_inf_nan=False)
    return type(default), default


def _unknown(kind: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return f"there is no {kind} {name!r}; {hint}choose from {', '.join(known)}"
