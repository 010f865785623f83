"""Tables that span papers, datasets or runs."""

import pandas as pd

from covidlib.data.manifest import manifest
from covidlib.evaluation.scoring import KEYS
from covidlib.files import book_root
from covidlib.papers import load_paper
from covidlib.report.figures import RUNGS
from covidlib.report.style import as_html, words
from covidlib.report.tables import interval
from covidlib.report.verdicts import closeness, compare, legend
from covidlib.results import Run, select


def headlines(runs: list[Run]) -> str:
    """Each paper's headline accuracy, reported and under our three protocols."""
    lines, stand_ins = [], []
    for run in runs:
        paper = load_paper(run.info["paper"])
        headline = paper.headline.model_dump() | {"metric": "accuracy", "part": "test"}
        claim = select(compare(run), **headline).iloc[0]
        line = {"paper": paper.title, "reported": f"{100 * claim['reported']:.4g}"}
        line["as published"] = interval(claim)
        for row in select(
            run.scores, **headline | {"split": None}, protocol=RUNGS[1:]
        ).itertuples():
            line[words(row.protocol)] = interval(row)
        unknown = "" if run.info["data"]["patients_known"] else "; patient overlap unknown"
        lines.append(line | {"rerun on": closeness(claim["stand_in"]) + unknown})
        stand_ins.append(claim["stand_in"])
    table = pd.DataFrame(lines)[["paper", "reported", *map(words, RUNGS), "rerun on"]]
    return as_html(
        table, f"Accuracy in percent, with 95% intervals. {legend(pd.Series(stand_ins))}"
    )


def datasets(runs: list[Run]) -> str:
    lines = [
        {
            "dataset": name,
            "files": ", ".join(f"{count:,} {label}" for label, count in entry.classes.items()),
            "makers": entry.makers,
            "terms": entry.terms,
            "against the paper's data": entry.against_paper,
        }
        for name, entry in manifest().items()
    ]
    return as_html(pd.DataFrame(lines))


def costs(runs: list[Run]) -> str:
    """The minutes that each published run's stages took, and its costliest stage."""
    lines = [
        {
            "notebook": run.info["paper"],
            "minutes": round(sum(run.info["seconds"].values()) / 60),
            "costliest stage": next(iter(run.info["seconds"])),
            "commit": (run.info["commit"] or "")[:7],
        }
        for run in runs
    ]
    return as_html(pd.DataFrame(lines))


def benchmarks(runs: list[Run]) -> str:
    """What ``make benchmark`` last measured."""
    table = pd.read_csv(book_root() / "benchmarks" / "results.csv")
    table["faster"] = (table["peer_seconds"] / table["our_seconds"]).map("{:.1f}×".format)
    for side in ("our", "peer"):
        table[f"{side} seconds"] = table[f"{side}_seconds"].map("{:.3g}".format)
    return as_html(
        table[["stage", "work", "our seconds", "peer", "peer seconds", "faster", "agreement"]]
    )


def rerun_differences(rerun: Run, published: Run) -> str:
    """A note, in MyST, on how a rerun's scores differ from the published ones."""
    names = [key for key in KEYS if key != "seed"] + ["metric"]
    both = rerun.scores.merge(published.scores, on=names, suffixes=("", "_published"))
    if not rerun.info["comparable"] or both.empty:
        return "```{note}\nThis is not the published run, and it does not repeat the paper.\n```"
    both["points"] = (100 * (both["value"] - both["value_published"])).round(2)
    outside = ~both["value"].between(both["low_published"], both["high_published"])
    changed = both[both["points"] != 0].sort_values("points", key=abs, ascending=False)
    table = as_html(changed[["model", "task", "protocol", "metric", "points"]].head(10))
    return (
        f"````{{admonition}} This is a rerun\n{len(changed):,} of {len(both):,} scores differ"
        f" from the published run's, and {outside.sum():,} lie outside its intervals. The numbers"
        " on this page are the rerun's; the conclusions were written for the published run.\n\n"
        + f"```{{raw}} html\n{table}\n```\n" * (len(changed) > 0)
        + "````"
    )


OVERVIEWS = {"headlines": headlines, "datasets": datasets, "costs": costs, "benchmarks": benchmarks}
