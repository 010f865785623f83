"""Scoring a user's predictions beside the floors, and finding what crosses their split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covidlib.audit.predictions_file import Given
from covidlib.data.dataset import Dataset
from covidlib.data.facts import FACTS, facts_of
from covidlib.evaluation.calibration import calibration
from covidlib.evaluation.metrics import on_the_same_images, paired_difference
from covidlib.evaluation.scoring import KEYS, TWO_CLASSES, score, score_strata, tabulate
from covidlib.results import select

MODEL = "predictions"
AS_GIVEN, WITHOUT_CROSSINGS = "as_given", "without_crossings"
# What a tested image may share with the training side, from the weakest link to the strongest.
LINKS = {"group": "near-duplicate", "patient": "patient", "picture": "copy", "file": "same file"}


@dataclass(frozen=True)
class Scored:
    """`rows` are predictions in the usual form, with the facts and a column `crosses`.

    `scores` has the strata too, and each paired difference as ``<metric>_minus_<floor>``.
    """

    given: Given
    rows: pd.DataFrame
    scores: pd.DataFrame
    has_training_side: bool

    @property
    def images(self) -> pd.DataFrame:
        """One row for each prediction: the class of interest against the rest."""
        return select(self.rows, task=TWO_CLASSES)

    def overall(self, **wanted: str | list[str]) -> pd.DataFrame:
        return select(self.scores, by="", task=TWO_CLASSES, **wanted)


def score_given(given: Given, data: Dataset, positive: str, floors: pd.DataFrame) -> Scored:
    """`floors` are the audit's own leak-free predictions."""
    raw, crosses = given.tested.assign(part="test"), _crossings(given, data)
    raw = raw.assign(crosses=crosses.fillna("")).join(facts_of(data.table), on="row")
    split = f"cv{raw['fold'].nunique()}" if raw["fold"].nunique() > 1 else "given"
    rows = tabulate(raw, data, positive).assign(model=MODEL, protocol=AS_GIVEN, split=split, seed=0)
    if not given.has_every_class:
        rows = select(rows, task=TWO_CLASSES)
    scored = _pooled_if_need_be(rows, positive)
    tables = [score(scored, positive), *_calibration(given, scored, positive)]
    tables += _against_floors(given, select(scored, task=TWO_CLASSES), floors, positive)
    clean = scored[scored["crosses"] == ""]
    if 0 < len(clean) < len(scored):
        tables.append(score(clean.assign(protocol=WITHOUT_CROSSINGS), positive))
    tables = [table.assign(by="", stratum="") for table in tables]
    # A stratum is too small to be scored fold by fold.
    tables.append(score_strata(select(scored, task=TWO_CLASSES).assign(fold=1), positive, FACTS))
    scores = pd.concat([table for table in tables if len(table)], ignore_index=True)
    needs_scores = scores["metric"].str.match("auc|brier|calibration")
    scores = scores[np.where(needs_scores, given.has_scores, given.has_decisions)]
    return Scored(given, rows, scores.round(8), crosses.notna().any())


def _crossings(given: Given, data: Dataset) -> pd.Series:
    """What each tested image shares with the images that its fold does not test; NaN if none is."""
    found = pd.Series(None, given.tested.index, "str")
    identities = {column: pd.factorize(data.table[column].replace("", None))[0] for column in LINKS}
    for fold, rows in given.tested.groupby("fold")["row"]:
        is_seen = np.ones(len(data), bool)
        is_seen[rows] = False
        is_seen[select(given.trained, fold=[0, fold])["row"]] = True
        if is_seen.any():
            found[rows.index] = ""
        for column, link in LINKS.items():
            own = identities[column][rows]
            found[rows.index[(own >= 0) & np.isin(own, identities[column][is_seen])]] = link
    return found


def _pooled_if_need_be(rows: pd.DataFrame, positive: str) -> pd.DataFrame:
    """AUC is averaged over folds, but a fold of one class, such as one patient, has none."""
    has_both = (rows["label"] == positive).groupby(rows["fold"]).nunique().eq(2).all()
    return rows if has_both else rows.assign(fold=1)


def _calibration(given: Given, rows: pd.DataFrame, positive: str) -> list[pd.DataFrame]:
    rows = select(rows, task=TWO_CLASSES)
    if not (given.has_scores and rows[f"score_{positive}"].between(0, 1).all()):
        return []
    return [calibration(rows, positive).assign(**rows[KEYS].iloc[0])]


def _against_floors(
    given: Given, rows: pd.DataFrame, floors: pd.DataFrame, positive: str
) -> list[pd.DataFrame]:
    lines = []
    for name, floor in select(floors, task=TWO_CLASSES).groupby("model", sort=False):
        ours, theirs = on_the_same_images(rows, floor)
        if name == "majority":  # its folds may disagree, which on a few images passes for skill
            theirs = theirs.assign(
                predicted=floor["predicted"].mode()[0], **{f"score_{positive}": 0}
            )
        if ours["label"].nunique() == 2:
            ours, theirs = (_pooled_if_need_be(result, positive) for result in (ours, theirs))
            for metric in given.metrics:
                gap = paired_difference(ours, theirs, metric, positive)
                lines.append((f"{metric}_minus_{name}", *gap))
    table = pd.DataFrame(lines, columns=["metric", "value", "low", "high"])
    return [table.assign(**rows[KEYS].iloc[0])]
