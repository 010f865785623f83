"""What an audit measures."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib.audit.predictions import Scored, score_given
from covidlib.audit.predictions_file import read_predictions
from covidlib.data.dataset import Dataset
from covidlib.data.facts import facts_of
from covidlib.data.names import plainly_positive
from covidlib.evaluation.association import p_of_fact, p_of_scores
from covidlib.evaluation.engine import evaluate
from covidlib.evaluation.floors import fact_floor, floors
from covidlib.evaluation.protocols import Folds, Protocol
from covidlib.evaluation.scoring import own_task, score, tabulate
from covidlib.results import select

FOLDS = 5
LEVEL = 0.025  # the chance that random labels give any finding, shared among all the tests
CLEARLY = 0.05  # how far above chance an interval must also start, to raise the alarm


@dataclass(frozen=True)
class Audit:
    """What was measured on a dataset, and perhaps on a model's predictions for it.

    Attributes
    ----------
    positive : str or None
        None if no class was named, and none is plainly the one of interest.
    copies : DataFrame
        A row for each image that has a copy, numbered by `set`.
    scores : DataFrame
        The floors' scores.
    p_values : Series
        For each floor that could be tested, already multiplied by the number of tests.
    """

    data: Dataset
    positive: str | None
    copies: pd.DataFrame
    scores: pd.DataFrame
    p_values: pd.Series
    predictions: Scored | None = None

    def shortcuts(self) -> list[str]:
        """The floors that beat chance."""
        return list(self.p_values.index[self.p_values < LEVEL])

    def strong_shortcuts(self) -> list[str]:
        """Those whose balanced accuracy or AUC is clearly far above chance."""
        n_classes = len(self.data.classes)
        chance = self.scores["metric"].map({"balanced_accuracy": 1 / n_classes, "auc": 0.5})
        above = self.scores[self.scores["low"] > chance + CLEARLY + 1e-6]
        return [name for name in self.shortcuts() if name in set(above["model"])]

    def crossing(self, unit: str, boundary: str) -> int:
        """How many patients, or sets of copies, stand in more than one class or given split."""
        table = self.copies if unit == "set" else self.data.table
        if boundary not in table:
            return 0
        known = table[(table[unit] != "") & (table[boundary] != "")]
        return int((known.groupby(unit)[boundary].nunique() > 1).sum())


def audit(
    data: Dataset,
    positive: str | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    predictions: str | os.PathLike[str] | None = None,
) -> Audit:
    """Find a dataset's copies, and score the floors on it with patients kept apart.

    With a file of `predictions`, also score those beside the floors.
    """
    if len(data.classes) < 2:
        raise InputError(f"{data.name} has only the class {data.classes[0]!r}; two are needed.")
    positive = (
        data.positive(positive) if positive or predictions else plainly_positive(data.classes)
    )
    of_interest = positive or data.classes[0]
    given = read_predictions(Path(predictions), data, of_interest) if predictions else None
    rows, p_values = run_floors(data, of_interest, seed, n_jobs)
    scores = score(rows, of_interest).round(8)
    if positive is None:  # keep only what is the same whichever class that is
        one_sided = ["sensitivity", "specificity", "precision", "f1"]
        one_sided += ["auc"] if len(data.classes) > 2 else []
        scores = select(scores[~scores["metric"].isin(one_sided)], task=own_task(len(data.classes)))
    scored = score_given(given, data, of_interest, rows) if given else None
    return Audit(data, positive, _copies(data), scores, p_values, scored)


def run_floors(
    data: Dataset, positive: str, seed: int = 0, n_jobs: int = 1
) -> tuple[pd.DataFrame, pd.Series]:
    """The leak-free predictions of every floor, those of recorded facts too, and their p-values."""
    protocol, p_values = Protocol("leak_free", Folds(FOLDS)), {}
    blind = floors(seed, metadata=data.has_original_files)
    outcomes = evaluate(blind, data.paths, data.labels, data.groups, protocol, seed, n_jobs)
    for name in [name for name in blind if name != "majority"]:
        rows = outcomes[name].predictions
        p_values[name] = p_of_scores(rows.assign(group=data.groups[rows["row"]]))
    for fact, values in testable_facts(data).items():
        known = data.table[values != ""]
        X, labels = values.to_numpy(str)[:, None], np.where(values != "", data.labels, "")
        outcomes |= evaluate({fact: fact_floor()}, X, labels, data.groups, protocol, seed)
        p_values[fact] = p_of_fact(values[known.index], known["label"], known["group"])
    predictions = pd.concat(
        tabulate(outcome.predictions, data, positive).assign(model=model)
        for model, outcome in outcomes.items()
    ).assign(protocol=protocol.name, split=protocol.split_name, seed=seed)
    tested = pd.Series(p_values, dtype=float).dropna()
    return predictions, (tested * len(tested)).clip(upper=1)


def testable_facts(data: Dataset) -> dict[str, pd.Series]:
    """The facts that vary, and are known for enough patients of every class."""
    testable = {}
    for fact, values in facts_of(data.table).items():
        patients = data.table[values != ""].groupby("label")["group"].nunique()
        if (patients >= FOLDS).sum() == len(data.classes) and values[values != ""].nunique() > 1:
            testable[str(fact)] = values
    return testable


def _copies(data: Dataset) -> pd.DataFrame:
    exact = data.table["sha256"].duplicated(keep=False)
    table = data.table.assign(set=data.table["picture"], exact=exact)
    table = table[table["set"].duplicated(keep=False)]
    boundaries = table.filter(["label", "split"]).groupby(table["set"]).transform("nunique")
    table = table.assign(crosses=(boundaries > 1).any(axis=1))
    table = table.sort_values(["crosses", "set"], ascending=[False, True], kind="stable")
    return table.assign(set=pd.factorize(table["set"])[0] + 1)
