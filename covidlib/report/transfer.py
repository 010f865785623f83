"""Tables and figures of frozen models on many test sets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns

from covidlib.evaluation.metrics import all_metrics
from covidlib.report.style import figure, show_table, words
from covidlib.report.tables import in_order, interval
from covidlib.report.verdicts import legend, marks
from covidlib.report.wording import is_empty
from covidlib.results import Run, select

PASS = 0.75  # the AUC, with an interval that excludes chance
BLIND = ["BoxBlanked", "border"]
NAMES = {"border": "border floor", "majority": "majority floor"}


def frozen(run: Run, protocol: str, **wanted: str | Sequence[str]) -> pd.DataFrame:
    """A protocol's scores, with the training set as `trained_on`."""
    rows = in_order(run, select(run.scores, protocol=protocol, **wanted))
    return rows.assign(trained_on=rows["split"].str.removeprefix("from_"))


def passes(rows: pd.DataFrame) -> pd.Series:
    return (rows["value"] >= PASS) & (rows["low"] > 0.5)


def matrix(run: Run, metric: str, trained_on: Sequence[str], tested_on: Sequence[str]) -> None:
    """One metric for each training set and model, on each test set."""
    rows = frozen(run, "across_sets", metric=metric, dataset=list(tested_on))
    rows = pd.DataFrame({"trained_on": trained_on}).merge(rows[rows["model"] != "majority"])
    if is_empty(rows, run, protocol="across_sets"):
        return
    rows["name"] = rows["model"].replace(NAMES) + rows["stand_in"].map(marks)
    lines = rows.set_index(["trained_on", "name"]).index.unique()
    values = rows.pivot_table("value", lines.names, "dataset").reindex(lines)
    values = values.filter(tested_on) * (1 if metric == "auc" else 100)
    panels = values.groupby("trained_on", sort=False)
    look = {"cmap": "RdBu", "cbar": False, "annot": True, "linewidths": 1}
    look |= (
        {"vmin": 0, "vmax": 1, "fmt": ".2f"}
        if metric == "auc"
        else {"vmin": 0, "vmax": 100, "fmt": ".0f"}
    )
    alt = f"The {words(metric)} of each frozen model on each test set."
    size = 2.6 + 0.62 * values.shape[1], 1.6 + 0.25 * len(values) + 0.3 * len(panels)
    heights = panels.size().tolist()
    with figure(
        alt, len(panels), 1, size, squeeze=False, sharex=True, height_ratios=heights
    ) as axes:
        for axis, (name, panel) in zip(axes.flat, panels, strict=True):
            sns.heatmap(panel.droplevel(0), ax=axis, **look)
            axis.set(title=f"trained on {name}", xlabel="", ylabel="")
            axis.tick_params("y", rotation=0)
        axis.set_xticklabels(values.columns, rotation=35, ha="right")
        unit = "" if metric == "auc" else ", %"
        axis.figure.suptitle(f"Frozen, cases against controls: {words(metric)}{unit}")
        axis.figure.supxlabel(legend(rows["stand_in"]), size="medium")


def those_that_pass(run: Run, trained_on: Sequence[str]) -> None:
    """Each pass, beside the best that a model blind to the lungs does on the same images."""
    rows = select(frozen(run, "across_sets", metric="auc"), trained_on=list(trained_on))
    lines = []
    for (training, test), own in rows.groupby(["trained_on", "dataset"], sort=False):
        blind = select(own, model=BLIND).nlargest(1, "value")
        for row in own[passes(own) & ~own["model"].isin(BLIND)].itertuples():
            best = next(blind.itertuples())
            lines.append(
                {"trained on": training, "tested on": test, "model": row.model}
                | {"AUC": interval(row), "best without the lungs": interval(best)}
                | {"shared with a shortcut": "yes" if passes(blind).all() else "no"}
            )
    table = pd.DataFrame(lines)
    if not is_empty(table, run, "model that passes", protocol="across_sets"):
        note = "Frozen, cases against controls. AUC from 0 to 1, with 95% intervals."
        show_table(table, f"{note} {legend(rows['stand_in'])}")


def within_views(run: Run, dataset: str, trained_on: Sequence[str]) -> None:
    """Each model's AUC on one test set, and its mean AUC within that set's views."""
    rows = select(frozen(run, "across_sets", metric="auc", dataset=dataset), trained_on=trained_on)
    rows, lines = rows[rows["model"] != "majority"], []
    for row in rows.sort_values("trained_on", kind="stable").itertuples():
        images = select(run.predictions, dataset=dataset, model=row.model, split=row.split)
        inside = select(all_metrics(images.assign(fold=images["view"]), "case"), metric="auc")
        texts = [interval(own) for own in inside.assign(stand_in=row.stand_in).itertuples()]
        name = NAMES.get(row.model, row.model)
        lines.append((row.trained_on, name, interval(row), "".join(texts)))
    table = pd.DataFrame(lines, columns=["trained on", "model", "all images", "within views"])
    if not is_empty(table, run, f"test on {dataset}", protocol="across_sets"):
        note = f"Frozen, on {dataset}, cases against controls. AUC from 0 to 1, with 95% intervals."
        show_table(table, f"{note} {legend(rows['stand_in'])}")


def tested_images(run: Run) -> None:
    """How many cases and controls of each test set remain for each training set."""
    rows = select(run.predictions, protocol="across_sets", model="majority")
    if is_empty(rows, run, protocol="across_sets"):
        return
    training = rows["split"].str.removeprefix("from_")
    counts = pd.crosstab([rows["dataset"], training], rows["label"] == "case").astype(str)
    table = (counts[True] + "\xa0+\xa0" + counts[False]).unstack(fill_value="")
    table = table.rename_axis(index="tested on", columns=None).reset_index()
    show_table(table, "Cases + controls that are not in the training set of each column.")


def both_ways(run: Run, models: Sequence[str], home_split: str) -> None:
    """Each model's AUC within either hospital, and its scores frozen at the other."""
    away = frozen(run, "other_hospital", model=list(models))
    if is_empty(away, run, protocol="other_hospital"):
        return
    home = select(run.scores, protocol="leak_free", split=home_split, metric="auc")
    for training, rows in away.groupby("trained_on", sort=False):
        lines = []
        for model, own in rows.groupby("model", sort=False):
            inside = select(home, dataset=training, model=model).itertuples()
            there = select(own, metric=["balanced_accuracy", "auc"]).sort_values("metric")
            lines.append(
                {"model": NAMES.get(model, model), "AUC at home": "".join(map(interval, inside))}
                | {f"{words(row.metric)} away": interval(row) for row in there.itertuples()}
                | {"passes": np.where(passes(select(own, metric="auc")), "yes", "no").item()}
            )
        note = f"Cases against controls, trained in {training}: leak-free at home, and frozen in"
        note += f" {rows['dataset'].iloc[0]}. AUC from 0 to 1, balanced accuracy in percent, with"
        show_table(pd.DataFrame(lines), f"{note} 95% intervals. {legend(rows['stand_in'])}")
