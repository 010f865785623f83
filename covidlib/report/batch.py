"""A batch's summary, for a person to read."""

import pandas as pd

from covidlib.batches import Batch
from covidlib.report.style import Shown, collected, colour, figure, words
from covidlib.report.verdicts import legend, marks

MOST_ROWS = 60


def as_text(batch: Batch) -> str:
    summary = batch.summary
    shown = summary.head(MOST_ROWS)
    table = _names(batch, shown).assign(seeds=shown["seeds"])
    for metric, digits, scale in (("balanced_accuracy", 1, 100), ("auc", 2, 1)):
        table[words(metric)] = [_mean(row, metric, digits, scale) for _, row in shown.iterrows()]
    table["best floor"] = [_mean(row, "best_floor", 1, 100) for _, row in shown.iterrows()]
    for metric in ("sensitivity", "specificity"):  # all that a test set of one class has
        alone = shown[shown["balanced_accuracy"].isna()].dropna(subset=metric)
        for index, row in alone.iterrows():
            table.loc[index, "balanced accuracy"] = f"{metric} {_mean(row, metric, 1, 100)}"
    note = "Means ± standard deviations over the seeds. The floor's score is balanced accuracy."
    if len(summary) > MOST_ROWS:
        note += f" These are the first {MOST_ROWS} of {len(summary):,} rows."
    return f"{table.to_string(index=False)}\n{note} {legend(shown['stand_in'])}".strip()


def as_picture(batch: Batch) -> Shown:
    """Each result's mean balanced accuracy, with its deviation over seeds and its best floor."""
    rows = batch.summary.dropna(subset="balanced_accuracy").head(MOST_ROWS).reset_index(drop=True)
    names = _names(batch, rows)
    for setting in names.columns.intersection(batch.varied):
        names[setting] = (f"{setting}=" + names[setting]).where(names[setting] != "", "")
    labels = [", ".join(filter(None, line)) for line in names.to_numpy()]
    size = 4.5 + 0.07 * max(map(len, labels), default=0), 1.6 + 0.26 * len(rows)
    with collected() as pictures, figure("Balanced accuracy over seeds.", size=size) as axis:
        for protocol, own in rows.groupby("protocol", sort=False):
            mean, deviation = 100 * own["balanced_accuracy"], 100 * own["balanced_accuracy_sd"]
            axis.errorbar(
                mean, own.index, xerr=deviation.fillna(0), fmt="o", color=colour(protocol)
            )
        axis.plot(
            100 * rows["best_floor"], rows.index, "|", ms=12, color="#444444", label="best floor"
        )
        labels = [
            label + marks(kinds) for label, kinds in zip(labels, rows["stand_in"], strict=True)
        ]
        axis.set(yticks=rows.index, yticklabels=labels, ylim=(max(len(rows), 1) - 0.5, -0.5))
        axis.set_xlabel("balanced accuracy, % (mean ± SD over seeds)")
        axis.grid(axis="y", color="#EEEEEE")
        axis.figure.legend(loc="outside lower center", title=legend(rows["stand_in"]) or None)
    return pictures[0]


def _names(batch: Batch, summary: pd.DataFrame) -> pd.DataFrame:
    """The columns that tell the rows apart."""
    names = summary[["paper", "trained_on", *batch.varied, "model", "task", "protocol", "split"]]
    names = names.assign(
        tested_on=summary["dataset"].where(summary["dataset"] != summary["trained_on"], ""),
        **{column: names[column].map(words) for column in ("task", "protocol")},
    )
    if names.groupby(["paper", "protocol"])["split"].nunique().le(1).all():
        names = names.drop(columns="split")
    telling = [c for c in names if c == "protocol" or names[c].nunique() > 1]
    return names[telling]


def _mean(row: pd.Series, metric: str, digits: int, scale: int) -> str:
    if pd.isna(row[metric]):
        return ""
    deviation = row.get(f"{metric}_sd")
    spread = "" if pd.isna(deviation) else f" ± {scale * deviation:.{digits}f}"
    return f"{scale * row[metric]:.{digits}f}{marks(row['stand_in'])}{spread}"
