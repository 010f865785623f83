"""The tables of a chapter. Each shows what the run holds, or says why it holds nothing."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from covidlib.data.dataset import Dataset
from covidlib.evaluation.floors import FLOORS
from covidlib.evaluation.metrics import paired_difference
from covidlib.evaluation.scoring import USUAL
from covidlib.report.style import NEW_LINE, show_table, words
from covidlib.report.verdicts import compare, legend, marks, reported
from covidlib.report.wording import is_empty, task_words
from covidlib.results import Run, select

# What stands in a table's place on data with another number of classes.
NEAREST_TASK = {"three_class": "multi_class", "covid_vs_rest": "binary", "binary": "covid_vs_rest"}


def interval(row: Any) -> str:
    """A score with its stand-in marks and its interval: an AUC from 0 to 1, others in percent."""
    scale, digits = (1, 2) if getattr(row, "metric", "") == "auc" else (100, 1)
    value, low, high = (f"{scale * number:.{digits}f}" for number in (row.value, row.low, row.high))
    return f"{value}{marks(row.stand_in)} ({low}\u2060–\u2060{high})"


def signed(
    gap: float, low: float, high: float, stand_in: str, unit: str = "", metric: str = ""
) -> str:
    """A difference with its stand-in marks and its interval: in points, unless it is of AUC."""
    scale, digits, unit = (1, 2, "") if metric == "auc" else (100, 1, unit)
    value = f"{scale * gap:+z.{digits}f}"
    # An end that rounds to zero keeps its sign, which says whether the interval excludes zero.
    start, end = (f"{scale * bound:+.{digits}f}" for bound in (low, high))
    return f"{value}{marks(stand_in)}{unit} ({start}\xa0to\xa0{end})".replace("-", "−")


def class_counts(data: Dataset) -> pd.DataFrame:
    """Images, patients and independent groups in each class."""
    by_class = data.table.replace({"patient": {"": None}}).groupby("label")
    table = by_class.agg(
        images=("file", "size"), patients=("patient", "nunique"), groups=("group", "nunique")
    )
    table["patients"] = table["patients"].astype(object).replace(0, "unknown")
    return table.reset_index(names="class")


def describe(data: Dataset) -> None:
    note = f"{data.name}. A group is one patient's images and their near-duplicates."
    if not data.has_patients:
        note += " Patient ids are missing, so for those images only near-duplicates could be"
        note += " grouped: patient overlap unknown."
    if data.entry:
        note += f" {data.entry.against_paper}"
    show_table(class_counts(data), note)


def scores(run: Run, metrics: Sequence[str] = USUAL, part: str = "test", **wanted: Any) -> None:
    """A row for each result that has the `wanted` model, protocol, task or split."""
    rows = in_order(run, select(run.scores, metric=list(metrics), part=part, **wanted))
    if is_empty(rows, run, **wanted):
        return
    names = [c for c in ("model", "task", "split", "protocol") if rows[c].nunique() > 1] or [
        "model"
    ]
    if rows.groupby("protocol")["split"].nunique().le(1).all() and "split" in names:
        names.remove("split")
    _show_wide(run, rows, names, "metric", metrics)


def by_protocol(
    run: Run, protocols: Sequence[str], metric: str = "accuracy", **wanted: Any
) -> None:
    """One metric, with a row for each model and a column for each protocol."""
    rows = select(run.scores, metric=metric, part="test", protocol=list(protocols), **wanted)
    if not is_empty(rows, run, words(metric), protocol=protocols, **wanted):
        _show_wide(run, in_order(run, rows), ["model"], "protocol", protocols, f"{words(metric)}: ")


def strata(run: Run, by: str, metrics: Sequence[str] = USUAL[1:], **wanted: Any) -> None:
    """An external test by `origin`, `view` or `kind` of control, or any by `image`: copy or not."""
    rows = select(run.strata, by=by, metric=list(metrics), **wanted)
    rows = in_order(run, rows).rename(columns={"stratum": by})
    if not is_empty(rows, run, f"scores by {by}", **wanted):
        names = ["model", "protocol"] if rows["protocol"].nunique() > 1 else ["model"]
        _show_wide(run, rows, [*names, by, "images"], "metric", metrics)


def beside(run: Run, *tables: str) -> None:
    """Some of the paper's tables, each number beside ours and with its verdict."""
    compared = select(compare(run), table=tables)
    if compared.empty:
        numbers = select(reported(run.paper.name), table=tables).dropna(subset="reported")
        metrics = [m for m in numbers["metric"].unique() if "_fold_" not in m]
        task = numbers["task"].iloc[0] if numbers["task"].nunique() == 1 else None
        if task and task not in set(run.scores["task"]):
            task = NEAREST_TASK[task]
        scores(run, metrics, protocol="as_published", model=list(numbers["model"]), task=task)
        return
    for name, rows in compared.groupby("table", sort=False):
        _show_compared(str(name), rows)


def _show_compared(name: str, rows: pd.DataFrame) -> None:
    """Laid out as in the paper, with ours and the verdict under each reported number."""
    rows = rows.assign(text=[_compared_cell(row) for row in rows.itertuples()])
    rows = rows.assign(**{column: rows[column].map(words) for column in ("metric", "task")})
    varying = [c for c in ("model", "task", "split", "part", "metric") if rows[c].nunique() > 1]
    names, across = ["model"], "metric"
    if rows.groupby("split")["metric"].nunique().max() == 1 < rows["split"].nunique():
        rows = rows.assign(metric=rows["metric"] + ", " + rows["split"])
    elif rows["metric"].nunique() > 6:
        names, across = ["metric"], "model"
    elif "part" in varying:
        across = "part"
    else:
        names += [column for column in ("task", "split") if column in varying]
    table = rows.pivot_table("text", names, across, "first", sort=False)
    if "model" in names:
        table["rerun on"] = rows.groupby(names)["closeness"].first()
    note = f"{name}: the reported number in percent, then ours with its interval, then the verdict."
    note += f" {_setting(rows.assign(protocol='as_published'))}"
    if (rows["seeds"] > 1).any():
        pooled = rows.loc[rows["seeds"].idxmax()]
        note += f" {pooled['model']}, {pooled['split']}: the mean of {pooled['seeds']:.0f} seeds."
    if "model" not in names:
        note += f" Rerun on: {', '.join(rows['closeness'].unique())}."
    show_table(table.rename_axis(columns=None).reset_index(), f"{note} {legend(rows['stand_in'])}")


def _compared_cell(row: Any) -> str:
    ours = [interval(row)] if row.closeness else []  # a number that the paper only quotes has none
    return NEW_LINE.join([f"{100 * row.reported:.4g}", *ours, row.verdict + marks(row.stand_in)])


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def measured(run: Run, names: Sequence[str], **wanted: Any) -> None:
    """Measurements by model and protocol, as their median and range over folds."""
    rows = in_order(run, select(run.measurements, name=list(names), **wanted))
    if is_empty(
        rows, run, f"measurement of {', '.join(map(words, names))}", protocol=wanted.get("protocol")
    ):
        return
    theirs = reported(run.paper.name).set_index(["model", "metric"])["printed"].to_dict()
    lines = []
    for (model, protocol, name), folds in rows.groupby(["model", "protocol", "name"], sort=False):
        low, middle, high = map(rounded, folds["value"].quantile([0, 0.5, 1]))
        ours = middle + marks(folds["stand_in"].iloc[0])
        if low != high:
            ours += f" ({low}–{high})"
        shown = run.info["comparable"] and protocol in ("as_published", "")
        printed = theirs.get((model, name), "") if shown else ""
        lines.append((model, words(protocol), words(name), printed, ours))
    table = pd.DataFrame(lines, columns=["model", "protocol", "quantity", "reported", "ours"])
    show_table(table.loc[:, (table != "").any()], legend(rows["stand_in"]))


def choices(run: Run, **wanted: Any) -> None:
    """What each model chose, such as its kernel, and in how many folds."""
    rows = in_order(run, select(run.summaries, **wanted))
    rows = rows[rows.get("choice", pd.Series(index=rows.index)).notna()]
    if is_empty(rows, run, "classifier that makes a choice", **wanted):
        return

    def tally(chosen: pd.Series) -> str:
        counts = chosen.value_counts()
        if len(counts) == 1:
            return counts.index[0]
        return ", ".join(f"{name} ({n})" for name, n in counts.items())

    table = rows.pivot_table("choice", "model", "protocol", tally, sort=False).rename(columns=words)
    if run.info["comparable"]:
        theirs = select(reported(run.paper.name), metric="choice").set_index("model")["printed"]
        table.insert(0, "reported", theirs.str.lower().str.replace(" ", ""))
    stand_ins = run.scores.groupby("model")["stand_in"].first()[table.index]
    table.index += stand_ins.map(marks)
    show_table(table.rename_axis(index="model", columns=None).reset_index(), legend(stand_ins))


def differences(
    run: Run, pairs: Sequence[tuple[str, str]], metric: str = "accuracy", **wanted: Any
) -> None:
    """The first model of each pair less the second, on the same images."""
    rows, lines = select(run.predictions, part="test", **wanted), []
    stand_ins = run.scores.groupby("model")["stand_in"].first()
    for (task, protocol), result in rows.groupby(["task", "protocol"]):
        for pair in pairs:
            one, other = (select(result, model=model) for model in pair)
            if len(one) and len(other):
                gap, low, high = paired_difference(one, other, metric, run.info["positive"])
                stand_in = " ".join(stand_ins[list(pair)])
                text = signed(gap, low, high, stand_in)
                clear = "yes" if low > 0 or high < 0 else "no"
                lines.append(
                    (
                        task_words(run, task),
                        words(protocol),
                        " − ".join(pair),
                        text,
                        clear,
                        stand_in,
                    )
                )
    columns = ["task", "protocol", "models", "difference", "excludes zero", "stand_in"]
    table = pd.DataFrame(lines, columns=columns)
    if is_empty(table, run, "pair of these models", **wanted):
        return
    note = f"Points of {words(metric)}, with paired 95% intervals. {_setting(table)}"
    note += f" {legend(table.pop('stand_in'))}"
    show_table(table.drop(columns=[c for c in columns[:2] if table[c].nunique() == 1]), note)


def cost(run: Run) -> None:
    """Where the time went when each stage was computed, even if this run found it cached."""
    seconds, machine = pd.Series(run.info["seconds"]), run.info["hardware"]
    large = seconds[seconds >= 0.02 * seconds.sum()]
    table = pd.concat(
        [large, pd.Series({"other": seconds.sum() - large.sum(), "all": seconds.sum()})]
    )
    note = (
        f"On {machine['threads']} of {machine['cores']} cores of {machine['cpu']};"
        f" networks on {machine['device']} in"
        f" {machine['network_precision']}. A cached stage counts with the time it first took."
    )
    show_table((table / 60).round(1).rename("minutes").rename_axis("stage").reset_index(), note)


def in_order(run: Run, rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by the paper's order of models, then of protocols, with the floors last."""
    paper = run.paper
    ranks = {
        "model": {name: rank for rank, name in enumerate(paper.models)}
        | {name: 1000 + rank for rank, name in enumerate(FLOORS)},
        "protocol": {name: rank for rank, name in enumerate(paper.protocols)},
    }
    return rows.sort_values(
        list(ranks), key=lambda c: c.map(ranks[c.name]).fillna(999), kind="stable"
    )


def _setting(rows: pd.DataFrame) -> str:
    """The protocol and the task that all of a table's rows share, since no column shows them."""
    shared = [column for column in ("protocol", "task") if rows[column].nunique() == 1]
    return " ".join(f"{column.title()}: {words(rows[column].iloc[0])}." for column in shared)


def _show_wide(
    run: Run,
    rows: pd.DataFrame,
    names: list[str],
    across: str,
    order: Sequence[str],
    caption: str = "",
) -> None:
    cells = rows.assign(text=[interval(row) for row in rows.itertuples()])
    wide = cells.pivot_table("text", names, across, "first", sort=False)
    table = wide[[column for column in order if column in wide]].rename(columns=words).reset_index()
    for column in {"task", "protocol"} & set(names):
        table[column] = [task_words(run, name) for name in table[column]]
    table = table.replace({"model": {name: f"{name} floor" for name in FLOORS}})
    has_auc = "auc" in set(rows["metric"])
    unit = "AUC from 0 to 1, other scores in percent" if has_auc else "percent"
    unit = "from 0 to 1" if set(rows["metric"]) == {"auc"} else unit
    setting = _setting(rows.assign(task=[task_words(run, task) for task in rows["task"]]))
    note = f"{caption}{unit}, with 95% intervals. {setting} {legend(rows['stand_in'])}"
    if not run.info["data"]["patients_known"] and rows["protocol"].str.contains("leak_free").any():
        note += " Leak-free, but patient overlap unknown."
    show_table(table.rename_axis(columns=None), note[0].upper() + note[1:])
