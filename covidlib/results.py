"""A run's result files."""

import json
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from covidlib.errors import InputError
from covidlib.files import replacing

FORMAT_VERSION = 1
TABLES = {
    "predictions": "predictions.csv.gz",
    "scores": "scores.csv",
    "strata": "strata.csv",
    "measurements": "measurements.csv",
}
RESULT_FILES = [*TABLES.values(), "run.json"]
NUMERIC = r"seed|fold|group|images|value|low|high|score_.*"


@dataclass
class Run:
    """What one notebook produced. `summaries` (curves and the like) is not saved."""

    predictions: pd.DataFrame
    scores: pd.DataFrame
    strata: pd.DataFrame
    measurements: pd.DataFrame
    info: dict[str, Any]
    summaries: pd.DataFrame = field(default_factory=pd.DataFrame)

    def save(self, folder: Path) -> None:
        with ExitStack() as stack:  # every file is written before any replaces an old one
            text = json.dumps(self.info, indent=1, ensure_ascii=False) + "\n"
            stack.enter_context(replacing(folder / "run.json")).write_text(text, encoding="utf-8")
            for table, name in TABLES.items():
                scratch = stack.enter_context(replacing(folder / name))
                write_table(getattr(self, table), scratch, compress=name.endswith(".gz"))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder)
        if missing := [name for name in RESULT_FILES if not (folder / name).is_file()]:
            raise InputError(f"{folder} lacks {', '.join(missing)}. Is it a paper's run folder?")
        info = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        if info["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer covidlib. Upgrade to read it.")
        return cls(
            **{table: read_table(folder / name) for table, name in TABLES.items()}, info=info
        )


def grid_folders(out: Path) -> list[Path]:
    """The run folders of a grid, in its order; none unless every run of it is done."""
    if not (out / "runs.csv").is_file():
        return []
    runs = read_table(out / "runs.csv")
    return [out / name for name in runs["run"]] if (runs["status"] == "done").all() else []


def select(table: pd.DataFrame, /, **wanted: Any) -> pd.DataFrame:
    """The rows whose columns have the wanted values, or one of a list of them. None means any."""
    for column, value in wanted.items():
        if value is not None:
            table = table[table[column].isin(value if isinstance(value, list | tuple) else [value])]
    return table


def write_table(table: pd.DataFrame, path: Path, compress: bool = False) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = _replace_in_text(table, r"^([=+\-@\t\r'])", r"'\1")
    compression = {"method": "gzip", "mtime": 0, "filename": ""} if compress else None
    with path.open("wb") as file:
        table.to_csv(file, index=False, compression=compression, lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    """Read what `write_table` wrote, keeping names such as ``007`` and ``NA`` as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in table.columns[table.columns.str.fullmatch(NUMERIC)]:
        table[column] = pd.to_numeric(table[column])
    return _replace_in_text(table, "^'", "")


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    text = table.select_dtypes(["object", "str"]).columns
    return table.assign(**{c: table[c].replace(pattern, replacement, regex=True) for c in text})
