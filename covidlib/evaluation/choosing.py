"""Choosing among models without looking at a test fold."""

from collections.abc import Mapping

import pandas as pd

from covidlib.evaluation.engine import Outcome


def best_in_each_fold(outcomes: Mapping[str, Outcome], least: str) -> Outcome:
    """Take, fold by fold, the model whose summary has the least value of `least`."""
    predictions, summaries = [], []
    for folds in zip(*(outcome.summaries for outcome in outcomes.values()), strict=True):
        rivals = dict(zip(outcomes, folds, strict=True))
        winner = min(rivals, key=lambda model: rivals[model][least])
        rows = outcomes[winner].predictions
        predictions.append(rows[rows["fold"] == rivals[winner]["fold"]])
        summaries.append(rivals[winner] | {"choice": winner})
    return Outcome(pd.concat(predictions, ignore_index=True), summaries)
