"""A user's YAML description of a dataset, and the draft of one that a refusal offers."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from covidlib._core.yaml_files import OneOrMore

Column = Literal["file", "label", "patient", "split", "origin", "site", "view", "age", "sex"]
Patterns = OneOrMore[str | None]
FEW_VALUES = 30  # a column with no more is one to choose rows by


class Description(BaseModel, extra="forbid"):
    """How to read a dataset. Paths are relative to the description's own file."""

    table: str | dict[str, str] | None = None  # or one for each split; without any, the folder
    images: str | None = None
    header: list[str] | None = None  # the columns of a table that has no header row
    columns: dict[Column, str | None] = {}  # null: use no column for it
    keep: dict[str, Patterns] = {}
    skip: dict[str, Patterns] = {}
    skip_missing: bool = False  # the rows whose file is not there, as after a partial download
    label: str | None = None  # of every image
    labels: dict[str, Patterns] = {}  # a class, and the labels that are merged into it
    patient_pattern: re.Pattern[str] | None = None
    id_space: str | None = None


def matches(values: pd.Series, patterns: list[str | None]) -> pd.Series:
    """Which values fit a pattern, in any case. ``*`` is any text; ``|`` parts several values."""
    wanted = [(pattern or "").strip().casefold() for pattern in patterns]

    def fits(value: str) -> bool:
        parts = [part.strip() for part in (value, *value.split("|"))]
        return any(p == part or fnmatchcase(part, p) for p in wanted for part in parts)

    folded = values.str.casefold()
    return folded.isin(list(filter(fits, folded.unique())))


def draft(path: Path, rows: pd.DataFrame, columns: dict[str, str]) -> str:
    """A description of a table as far as it was understood, for the user to finish."""
    columns = {"file": columns.get("patient", "")} | columns  # RSNA names each file for its patient
    lines = [f"table: {_quoted(path.name)}", "# images: the folder that holds them"]
    lines += ["# skip_missing: true  # leave out rows whose file is not there", "columns:"]
    lines += [f"  {ours}: {_quoted(theirs)}" for ours, theirs in columns.items()]
    if "label" in columns:
        labels = rows[columns["label"]]
        if (labels == "").any():
            lines += ["skip:  # the rows with no label", f"  {_quoted(columns['label'])}: ['']"]
        example = _quoted(labels[labels != ""].mode().head(1).tolist())
        lines += ["# labels:  # merge labels; the first line that fits wins"]
        lines += [f"#   one_class: {example}", "#   the_rest: ['*']"]
    else:
        lines += ["  # label: its column", "# label: covid  # or one label for all images"]
    lines += ["# keep:  # only the rows with these values"]
    for name in rows.columns.drop([columns["file"], columns.get("patient")], errors="ignore"):
        values = rows[name][rows[name] != ""].value_counts().index
        if 1 < len(values) <= min(FEW_VALUES, len(rows) / 4) and values.str.len().max() < 50:
            lines.append(f"#   {_quoted(name)}: {_quoted(values[:8].tolist())}")
    return (
        f"{path.name} has the columns {', '.join(rows.columns)}. To say how it is to be read, save"
        f" this beside it as {path.stem}.yaml, edit it, and give that file as the dataset:\n\n"
        + "\n".join(lines)
    )


def _quoted(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
