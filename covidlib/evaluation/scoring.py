"""From outcomes to the tables of predictions and scores."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from covidlib.data import Dataset
from covidlib.evaluation.metrics import all_metrics, score_result
from covidlib.evaluation.protocols import External

KEYS = ["dataset", "model", "task", "protocol", "split", "seed", "part"]
STRATA = ["origin", "site", "view", "kind", "image"]
SMALLEST_STRATUM = 10
USUAL = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")
TWO_CLASSES = ["binary", "covid_vs_rest"]  # the tasks that set one class against the rest


def tabulate(
    raw: pd.DataFrame, data: Dataset, positive: str, external: External | None = None
) -> pd.DataFrame:
    """Name the images of an outcome, once for each task that its classes allow."""
    score_columns = [column for column in raw if column.startswith("score_")]
    classes = [column.removeprefix("score_") for column in score_columns]
    others = [label for label in classes if label != positive]
    rest = others[0] if len(others) == 1 else f"not_{positive}"
    source = external.dataset if external else data
    images = source.shareable().iloc[raw["row"]].reset_index(drop=True)
    rows = raw.drop(columns="row").join(images[["file", "patient", "group"]])
    rows["dataset"] = images.get("dataset", source.name) if external else source.name
    if external:
        rows = rows.join(images.filter(STRATA)).assign(kind=images["label"])
    if len(classes) == 2:
        return rows.assign(task="binary")
    collapsed = rows.drop(columns=[f"score_{label}" for label in others]).assign(
        task="covid_vs_rest",
        label=np.where(rows["label"] == positive, positive, rest),
        predicted=np.where(rows["predicted"] == positive, positive, rest),
    )
    collapsed[f"score_{rest}"] = rows[[f"score_{label}" for label in others]].max(axis=1)
    if set(rows["label"]) != set(classes):  # an external set with other classes
        return collapsed
    return pd.concat([rows.assign(task=own_task(len(classes))), collapsed], ignore_index=True)


def own_task(n_classes: int) -> str:
    return {2: "binary", 3: "three_class"}.get(n_classes, "multi_class")


def score(
    predictions: pd.DataFrame,
    positive: str,
    per_fold: bool = False,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """The table of ``scores.csv``. With `per_fold`, also `accuracy_fold_<n>`."""
    tables = []
    for key, rows in predictions.groupby(KEYS):
        scores = [score_result(rows, positive, prevalence)]
        if per_fold and rows["label"].nunique() > 1:
            scores += [
                all_metrics(fold, positive).head(1).assign(metric=f"accuracy_fold_{number}")
                for number, fold in rows.groupby("fold")
            ]
        tables.append(pd.concat(scores).assign(**dict(zip(KEYS, key, strict=True))))
    return pd.concat(tables, ignore_index=True)[[*KEYS, "metric", "value", "low", "high"]]


def score_strata(
    predictions: pd.DataFrame, positive: str, strata: Sequence[str] = STRATA
) -> pd.DataFrame:
    """The table of ``strata.csv``: external results by origin and view, and copies apart."""
    tables = [
        score_result(rows, positive)
        .query("metric in @USUAL")
        .assign(**dict(zip(KEYS, key, strict=True)), by=by, stratum=name, images=len(rows))
        for key, result in predictions[predictions["part"] == "test"].groupby(KEYS)
        for by, name, rows in _strata(result, positive, strata)
    ]
    columns = [*KEYS, "by", "stratum", "images", "metric", "value", "low", "high"]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )


def _strata(
    result: pd.DataFrame, positive: str, strata: Sequence[str]
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    is_case = result["label"] == positive
    for by in result.columns.intersection(strata):
        values = result[by][~is_case] if by == "kind" else result[by]
        counts = values[values != ""].value_counts().sort_index()
        for name in counts.index[(counts >= SMALLEST_STRATUM) & (len(counts) > 1)]:
            # A kind of control is set against all the cases.
            yield by, name, result[(result[by] == name) | (is_case & (by == "kind"))]
