"""A run's result files."""

import gzip
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib._core.outputs import HIDDEN, check_replaceable, claim, finish_writing, writing
from covidlib.papers import Paper, load_paper

FORMAT_VERSION = 1
TABLES = {
    "predictions": "predictions.csv.gz",
    "scores": "scores.csv",
    "strata": "strata.csv",
    "measurements": "measurements.csv",
}
RESULT_FILES = [*TABLES.values(), "run.json"]
SUMMARIES = "summaries.json.gz"  # not in every run folder
FORMULA = r"^([=+\-@\t\r'])"
NUMERIC = r"seed|fold|group|images|value|low|high|score_.*"


@dataclass
class Run:
    """What one notebook produced: a table for each result file, and ``run.json`` as `info`.

    `summaries` has a row for each fold of each model, with its curves and choices.
    `other_seeds` is not saved. Given the scores of the same settings under other seeds, the
    ladder and the verdicts use their mean.

    Examples
    --------
    >>> run = Run.load("results/ozyurt2021")
    >>> run.paper.title
    'Ozyurt 2021'
    """

    predictions: pd.DataFrame
    scores: pd.DataFrame
    strata: pd.DataFrame
    measurements: pd.DataFrame
    info: dict[str, Any]
    summaries: pd.DataFrame = field(default_factory=pd.DataFrame)
    other_seeds: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def paper(self) -> Paper:
        return load_paper(self.info["paper"])

    @property
    def every_seed(self) -> pd.DataFrame:
        """This run's scores, and then those of the other seeds."""
        return pd.concat([self.scores, self.other_seeds])

    def save(self, folder: Path) -> None:
        """Write all the result files or none. Files that covidlib did not write are refused."""
        check_run_folder(folder)
        with writing(folder, "run") as draft:
            text = json.dumps(self.info, indent=1, ensure_ascii=False) + "\n"
            (draft / "run.json").write_text(text, encoding="utf-8")
            for table, name in TABLES.items():
                write_table(getattr(self, table), draft / name, compress=name.endswith(".gz"))
            text = self.summaries.to_json(orient="records", double_precision=6, default_handler=str)
            (draft / SUMMARIES).write_bytes(gzip.compress(text.encode(), mtime=0))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder)
        finish_writing(folder)
        if missing := [name for name in RESULT_FILES if not (folder / name).is_file()]:
            raise InputError(f"{folder} lacks {', '.join(missing)}. Is it a paper's run folder?")
        info = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        if info["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer covidlib. Upgrade to read it.")
        tables = {table: read_table(folder / name) for table, name in TABLES.items()}
        return cls(**tables, info=info, summaries=_read_summaries(folder / SUMMARIES))


def _read_summaries(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame()
    table = pd.DataFrame(json.loads(gzip.decompress(path.read_bytes())))
    return table.map(lambda value: np.array(value) if isinstance(value, list) else value)


def result_files(folder: Path) -> list[Path]:
    return [folder / name for name in (*RESULT_FILES, SUMMARIES) if (folder / name).exists()]


def check_run_folder(folder: Path, *more_names: str) -> None:
    """Refuse a folder in which a run's files would replace somebody else's."""
    finish_writing(folder)
    if not (folder / HIDDEN).exists():
        # A run that was copied here, or stored with no record of its files, is ours all the same.
        with suppress(ValueError, LookupError, TypeError, OSError):
            run = Run.load(folder)
            if "metric" in run.scores:
                notebooks = folder.glob(f"{run.paper.name}.ipynb")
                claim(folder, [*result_files(folder), *notebooks], "run")
    check_replaceable(folder, [*RESULT_FILES, SUMMARIES, *more_names], "run")


def grid_folders(out: Path) -> list[Path]:
    """The run folders of a grid, in its order; none unless every run of it is done."""
    finish_writing(out)
    if not (out / "runs.csv").is_file():
        return []
    runs = read_table(out / "runs.csv")
    return [out / name for name in runs["run"]] if (runs["status"] == "done").all() else []


def select(table: pd.DataFrame, /, **wanted: Any) -> pd.DataFrame:
    """The rows whose columns have the wanted values, or one of a list of them. None means any."""
    rows = np.arange(len(table))
    for column, value in wanted.items():
        if value is not None:
            allowed = value if isinstance(value, list | tuple) else [value]
            rows = rows[table[column].array[rows].isin(allowed)]
    return table.take(rows)


def write_table(table: pd.DataFrame, path: Path, compress: bool = False) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(["object", "str"]).columns
    table = table.assign(**{c: table[c].replace(FORMULA, r"'\1", regex=True) for c in text})
    compression = {"method": "gzip", "mtime": 0, "filename": ""} if compress else None
    with path.open("wb") as file:
        table.to_csv(file, index=False, compression=compression, lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    """Read what `write_table` wrote, keeping names such as ``007`` and ``NA`` as text."""
    columns = pd.read_csv(path, nrows=0).columns
    numeric = columns[columns.str.fullmatch(NUMERIC)]
    text = dict.fromkeys(columns.difference(numeric), str)
    blanks = {column: [""] for column in numeric}
    table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=blanks)
    for column, values in table.items():
        table[column] = values.str.removeprefix("'") if column in text else pd.to_numeric(values)
    return table
