"""Gathering a notebook's outcomes into the tables of a run."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

import pandas as pd

from covidlib._core.cache import cached
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint
from covidlib.data import Dataset
from covidlib.evaluation.engine import Outcome
from covidlib.evaluation.protocols import External, Protocol
from covidlib.evaluation.scoring import KEYS, own_task, score, score_strata, tabulate
from covidlib.papers import Paper


@dataclass
class Records:
    """What has been predicted and measured so far. Running a cell again replaces its entries."""

    paper: Paper
    data: Dataset
    positive: str
    seed: int
    _results: dict[tuple, tuple[pd.DataFrame, list[dict[str, Any]]]] = field(default_factory=dict)
    _measurements: dict[tuple, dict[str, Any]] = field(default_factory=dict)
    _splits_of_stand_ins: set[str] = field(default_factory=set)

    def add(self, model: str, protocol: Protocol, outcome: Outcome, data: Dataset) -> None:
        external = protocol.splitter if isinstance(protocol.splitter, External) else None
        rows = tabulate(outcome.predictions, data, self.positive, external)
        # Rounded here, so that the scores follow exactly from what is saved.
        rows = rows.assign(**rows.filter(regex="^score_").map(_four_digits))
        names = {"model": model, "protocol": protocol.name, "split": protocol.split_name}
        rows = rows.assign(**names, seed=self.seed)
        task = own_task(outcome.predictions.columns.str.startswith("score_").sum())
        about = names | {"dataset": data.name, "task": task}
        summaries = [summary | about for summary in outcome.summaries]
        self._results[tuple(about.values())] = rows, summaries
        if data.is_stand_in:
            self._splits_of_stand_ins.add(protocol.split_name)

    def measure(self, model: str, dataset: str | None = None, **values: float) -> None:
        """Record numbers that are no classification score."""
        for name, value in values.items():
            row = {"dataset": dataset or self.data.name, "model": model, "name": name}
            self._measurements[tuple(row.values())] = row | {"value": float(value)}

    def scored(self) -> dict[str, pd.DataFrame]:
        """The tables of a `Run`."""
        if not self._results:
            raise InputError(
                "models and protocols leave nothing to run on this dataset. Widen one of them"
                " (external also needs an external_dataset)."
            )
        predictions = _in_saved_order(pd.concat(rows for rows, _ in self._results.values()))
        summaries = pd.DataFrame([s for _, folds in self._results.values() for s in folds])
        content = pd.util.hash_pandas_object(predictions, index=False).to_numpy()
        key = fingerprint(score, content, list(predictions), self.positive, self.paper.scoring)
        scores, strata = cached("Scoring", key, partial(self._scores, predictions))
        measurements = self._measured(summaries)
        with_stand_in = summaries.get("stand_in", pd.Series()).dropna().astype(bool)
        swapped = set(summaries["model"][with_stand_in.index[with_stand_in]])
        for table in (scores, strata, measurements):
            results = zip(table["model"], table["split"], strict=True)
            table["stand_in"] = [self._stand_in(model, split, swapped) for model, split in results]
        # What is measured on another dataset, such as a segmenter's Dice, is no stand-in's.
        elsewhere = ~measurements["dataset"].str.contains(self.data.name, regex=False)
        measurements.loc[elsewhere, "stand_in"] = ""
        return {
            "predictions": predictions,
            "scores": scores,
            "strata": strata,
            "measurements": measurements,
            "summaries": summaries,
        }

    def _scores(self, predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        scores = score(predictions, self.positive, **self.paper.scoring)
        return scores.round(8), score_strata(predictions, self.positive).round(8)

    def _measured(self, summaries: pd.DataFrame) -> pd.DataFrame:
        keys = [*KEYS[:5], "fold"]
        numbers = summaries.select_dtypes("number").columns.drop("fold")
        learnt = summaries.melt(keys, numbers, "name", "value").dropna(subset="value")
        table = pd.concat([pd.DataFrame(self._measurements.values()), learnt], ignore_index=True)
        table = table.fillna(dict.fromkeys(KEYS[:5], "")).assign(seed=self.seed)
        return table[[*KEYS[:6], "fold", "name", "value"]].astype({"fold": "Int64"}).round(6)

    def _stand_in(self, model: str, split: str, with_other_weights: set[str]) -> str:
        kinds = {
            "data": self.data.is_stand_in or split in self._splits_of_stand_ins,
            "weights": model in with_other_weights,
            "method": model in self.paper.stand_in_methods,
        }
        return " ".join(kind for kind, applies in kinds.items() if applies)


def _four_digits(score: float) -> float:
    """Just below 1, the digits are those of the distance to it, or sure answers would all tie."""
    if 0.999 < score < 1:
        return float(1 - Decimal(f"{1 - score:.4g}"))
    return float(f"{score:.4g}")


def _in_saved_order(predictions: pd.DataFrame) -> pd.DataFrame:
    first = [*KEYS, "fold", "file", "patient", "label", "predicted"]
    scores = sorted(column for column in predictions if column.startswith("score_"))
    last = [column for column in predictions if column not in first + scores]
    # With an image's rows together, the file compresses to a third.
    ordered = predictions[first + scores + last].sort_values(["dataset", "file"], kind="stable")
    return ordered.reset_index(drop=True)
