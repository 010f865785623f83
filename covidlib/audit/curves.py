"""The figure of a user's predictions: their ROC curve and their calibration."""

from typing import Any

import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from covidlib.audit.predictions import Scored
from covidlib.evaluation.calibration import BINS
from covidlib.report.style import Shown, collected, colour, figure

SIZE = 3.9, 3.9  # two stand side by side on a desk, and one is legible on a phone


def curves(scored: Scored, positive: str) -> list[Shown]:
    rows = scored.images.assign(is_case=scored.images["label"] == positive)
    rows = rows.rename(columns={f"score_{positive}": "score"})
    with collected() as pictures:
        if scored.given.has_scores and rows["is_case"].nunique() == 2:
            _roc(rows)
            if len(scored.overall(metric="brier")):
                _calibration(rows, positive)
    return pictures


def _roc(rows: pd.DataFrame) -> None:
    clean = rows[rows["crosses"] == ""]
    with figure("The ROC curve of the predictions.", size=SIZE) as axis:
        rates = roc_curve(rows["is_case"], rows["score"])[:2]
        axis.plot(*rates, color=colour("as_published"), label="as given")
        if len(clean) < len(rows) and clean["is_case"].nunique() == 2:
            rates = roc_curve(clean["is_case"], clean["score"])[:2]
            axis.plot(*rates, color=colour("leak_free"), label="without crossings")
        _finish(
            axis, "ROC curve, folds pooled", "false positive rate", "true positive rate", "chance"
        )


def _calibration(rows: pd.DataFrame, positive: str) -> None:
    shares, means = calibration_curve(rows["is_case"], rows["score"], n_bins=BINS)
    with figure("The share of cases at each score.", size=SIZE) as axis:
        axis.plot(means, shares, "o-", color=colour("as_published"), label="as given")
        _finish(axis, "Calibration", "mean score", f"share that is {positive}", "calibrated")


def _finish(axis: Any, title: str, x: str, y: str, diagonal: str) -> None:
    axis.plot([0, 1], [0, 1], ":", color="#666666", label=diagonal)
    axis.set(title=title, xlabel=x, ylabel=y)
    axis.figure.legend(loc="outside lower center", ncols=2)
