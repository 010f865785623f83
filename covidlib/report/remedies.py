"""What a confounded training set does, and what each remedy gains."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from covidlib.evaluation.metrics import on_the_same_images, paired_difference
from covidlib.report.style import colour, figure, show_table, words
from covidlib.report.tables import in_order, interval, signed
from covidlib.report.verdicts import legend
from covidlib.report.wording import is_empty
from covidlib.results import Run, select

# A part of the confounded split, its name here, and the protocol whose colour it takes.
PARTS = {
    "home": ("at home", "as_published"),
    "test": ("fair test", "leak_free"),
    "swapped": ("hospitals swapped", "external"),
}
WARNINGS = {
    "Audit warns, images alone": ("Audit, images alone", "warned"),
    "Audit warns, hospital recorded": ("Audit, hospital recorded", "warned"),
    "Audit names the hospital": ("Audit, hospital recorded", "named_the_site"),
}
Result = Mapping[str, str]  # the columns that name one result


def _by_link(run: Run) -> pd.DataFrame:
    rows = in_order(run, select(run.scores, protocol="confounded", metric="accuracy"))
    links = rows["split"].str.extract(r"link(\d+)")[0].astype(int) / 100
    return rows.assign(link=links).sort_values("link", kind="stable")


def confounding(run: Run) -> None:
    """Accuracy on each of the three test sets, as the link between hospital and label grows."""
    rows = select(_by_link(run), model=run.paper.models)
    if is_empty(rows, run, protocol="confounded"):
        return
    models = rows.groupby("model", sort=False)
    alt = "Accuracy at home, on a fair test and with the hospitals swapped, against the link."
    with figure(alt, 1, len(models), (7.5, 3.5), squeeze=False, sharey=True) as axes:
        for axis, (model, own) in zip(axes.flat, models, strict=True):
            for part, (label, like) in PARTS.items():
                line, look = select(own, part=part), {"color": colour(like)}
                axis.fill_between(line["link"], line["low"], line["high"], alpha=0.2, lw=0, **look)
                axis.plot(line["link"], line["value"], "o-", ms=4, label=label, **look)
            axis.axhline(0.5, color="#666666", ls=":", lw=1.2, label="chance")
            axis.set(title=model, xlabel="link", ylim=(-0.03, 1.03))
        axes[0, 0].set_ylabel("accuracy")
        axes[0, 0].yaxis.set_major_formatter(PercentFormatter(1, 0))
        axis.figure.legend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def alarm_and_harm(run: Run) -> None:
    """At each link: what the baseline loses, and how often the audit of its training set warns."""
    rows = select(_by_link(run), model="Baseline")
    if is_empty(rows, run, protocol="confounded", model="Baseline"):
        return
    unlinked, lines = {"model": "Baseline", "split": rows["split"].iloc[0], "part": "test"}, []
    for (link, split), own in rows.groupby(["link", "split"]):
        line = {"link": f"{link:.1f}"}
        line |= {PARTS[row.part][0]: interval(row) for row in own.itertuples()}
        if link:
            line["fair, less no link"] = gain(
                run, unlinked | {"split": split}, unlinked, "accuracy"
            )
        audits = select(run.measurements, dataset=split.partition("x")[0])
        shares = audits.set_index(["model", "name"])["value"]
        lines.append(line | {title: f"{shares[key]:.0%}" for title, key in WARNINGS.items()})
    table = pd.DataFrame(lines)
    note = "The baseline's accuracy in percent, cases against controls, with 95% intervals. Under"
    note += " Audit: the share of the training sets that got a Caution or an Alarm."
    audits_last = sorted(table, key=lambda column: column.startswith("Audit"))
    show_table(table[audits_last].drop(columns=PARTS["swapped"][0]), note)


def gain(run: Run, one: Result, other: Result, metric: str, unit: str = "") -> str:
    """One result less another, paired over the images that both were tested on."""
    first, second = on_the_same_images(*(select(run.predictions, **r) for r in (one, other)))
    if first["label"].nunique() < 2 and metric in ("auc", "balanced_accuracy"):
        return ""
    stand_ins = pd.concat(select(run.scores, **result) for result in (one, other))["stand_in"]
    gap = paired_difference(first, second, metric, run.info["positive"])
    return signed(*gap, " ".join(stand_ins), unit, metric)


def between_hospitals(run: Run, pairs: Sequence[tuple[str, str]], metric: str) -> None:
    """The first model of each pair less the second, frozen at each hospital."""
    rows, lines = select(run.scores, protocol="other_hospital", metric=metric), []
    for model, plain in pairs:
        line = {"model": model, "less": plain}
        for row in select(rows, model=model).itertuples() if plain in set(rows["model"]) else []:
            here = {"protocol": "other_hospital", "dataset": row.dataset}
            gap = gain(run, here | {"model": model}, here | {"model": plain}, metric)
            line |= {f"in {row.dataset}": interval(row), f"gain in {row.dataset}": gap}
        lines.append(line)
    shown = select(rows, model=[model for pair in pairs for model in pair])
    _show(run, [line for line in lines if len(line) > 2], shown, metric, "other_hospital")


def against_the_confound(run: Run) -> None:
    """On the fair test: each remedy, less the baseline trained with a complete link."""
    rows, lines = select(_by_link(run), part="test", model=run.paper.models), []
    worst = {"model": "Baseline", "split": rows["split"].tail(1).squeeze(), "part": "test"}
    for row in select(rows, link=[0, 1]).itertuples() if "Baseline" in set(rows["model"]) else []:
        own = worst | {"model": row.model, "split": row.split}
        lines.append(
            {"controls from": "another hospital" if row.link else "the cases' hospitals"}
            | {"model": row.model, "fair test": interval(row)}
            | {"gain": "" if own == worst else gain(run, own, worst, "accuracy")}
        )
    _show(run, lines, rows, "accuracy", "confounded")


def other_training(run: Run, pairs: Sequence[tuple[str, str]], tested_on: Sequence[str]) -> None:
    """The baseline's AUC from the first training set of each pair, less that from the second."""
    rows = select(run.scores, protocol="across_sets", model="Baseline", metric="auc")
    lines = []
    for remedy, plain in pairs:
        for row in select(rows, split=f"from_{remedy}", dataset=list(tested_on)).itertuples():
            own = {"model": "Baseline", "dataset": row.dataset, "split": row.split}
            lines.append(
                {"trained on": remedy, "tested on": row.dataset, "AUC": interval(row)}
                | {"less": plain, "gain": gain(run, own, own | {"split": f"from_{plain}"}, "auc")}
            )
    _show(run, lines, rows, "auc", "across_sets")


def _show(
    run: Run, lines: list[dict[str, Any]], scores: pd.DataFrame, metric: str, protocol: str
) -> None:
    table = pd.DataFrame(lines)
    if not is_empty(table, run, protocol=protocol):
        unit = "from 0 to 1" if metric == "auc" else "in percent"
        signs = legend(scores["stand_in"])
        note = f"Frozen, cases against controls: {words(metric)} {unit}, with 95% intervals."
        show_table(table, f"{note} Each gain is paired, on the images that both saw. {signs}")
