"""A grid's gathered files, and the summary of its scores over seeds."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from covidlib._core.errors import InputError
from covidlib._core.outputs import finish_writing
from covidlib.evaluation.floors import FLOORS
from covidlib.evaluation.scoring import USUAL
from covidlib.papers import load_paper
from covidlib.results import read_table, select

RESULT = ["model", "task", "protocol", "split", "dataset"]
NO_SETTINGS = {"run", "paper", "trained_on", "status", "error", "models", "protocols", "n_jobs"}


@dataclass
class Batch:
    """What a grid produced: its `runs`, all their `scores`, and a `summary` over the seeds."""

    runs: pd.DataFrame
    scores: pd.DataFrame

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder)
        finish_writing(folder)
        if not all((folder / name).is_file() for name in ("runs.csv", "scores.csv")):
            raise InputError(f"{folder} lacks runs.csv or scores.csv. Is it a grid's --out folder?")
        return cls(read_table(folder / "runs.csv"), read_table(folder / "scores.csv"))

    @property
    def varied(self) -> list[str]:
        """The settings that differ between runs of one paper."""
        settings = [name for name in self.runs if name not in NO_SETTINGS]
        counts = self.runs.fillna("").groupby("paper")[settings].nunique()
        return [name for name in settings if counts[name].max() > 1]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each paper, dataset, setting, model and protocol, with means over the seeds."""
        names = ["paper", "trained_on", *self.varied, *RESULT]
        if self.scores.empty:
            return pd.DataFrame(columns=names)
        scores = select(self.scores.fillna(""), part="test", metric=USUAL)
        wide = scores.pivot_table("value", [*names, "stand_in", "seed"], "metric", sort=False)
        wide = wide.reindex(columns=USUAL).rename_axis(columns=None).reset_index()
        is_floor = wide["model"].isin(FLOORS)
        beside = [name for name in names if name != "model"] + ["seed"]
        floors = wide[is_floor].groupby(beside)["balanced_accuracy"].max().rename("best_floor")
        rows = wide[~is_floor].join(floors, beside)
        rows = pd.concat(self._leading(own) for _, own in rows.groupby("paper", sort=False))
        by_result = rows.groupby([*names, "stand_in"], sort=False)
        table = by_result[[*USUAL, "best_floor"]].mean()
        table.insert(0, "seeds", by_result.size())
        for metric in ("balanced_accuracy", "auc"):
            table.insert(table.columns.get_loc(metric) + 1, f"{metric}_sd", by_result[metric].std())
        return table.round(6).reset_index()

    def _leading(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One paper's headline model, unless the grid names models; and one task for each."""
        paper = load_paper(rows["paper"].iloc[0])
        asked = select(self.runs, paper=paper.name).get("models", pd.Series()).fillna("")
        if asked.isin(["", "['all']"]).all() and paper.reported.exists():
            rows = select(rows, model=paper.headline.model)
        order = {"binary": 1, "covid_vs_rest": 2, paper.headline.task: 0}
        rank = rows["task"].map(order).fillna(3)
        return rows[rank == rank.groupby([rows["trained_on"], rows["dataset"]]).transform("min")]
