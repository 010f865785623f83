"""Every number that the papers' result tables print, beside ours."""

import re
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from sklearn.metrics import roc_curve

from book._ext.sources import Sources
from covidlib.papers import Paper
from covidlib.report.style import NEW_LINE, as_html, words
from covidlib.report.tables import interval, rounded
from covidlib.report.verdicts import MATCH_ON, closeness, compare, legend, marks, reported
from covidlib.results import Run, select

VERDICTS = ["matches", "inconclusive", "we got less", "we got more"]
DOWNLOAD = ["paper", "table", *MATCH_ON, "printed", "unit", "reported", "value", "low", "high"]
DOWNLOAD += ["seeds", "seed_sd", "verdict", "closeness"]


def scoreboard(run: Run) -> pd.DataFrame:
    """One paper's rows. Counts and times have a `value` of ours, but no interval or verdict."""
    paper, scores = run.paper, compare(run)
    numbers = reported(paper.name).query("reported.isna() and unit != 'text'")
    others = pd.DataFrame([row._asdict() | _ours(run, row) for row in numbers.itertuples(False)])
    scores = scores.assign(ours=[interval(r) if r.closeness else "" for r in scores.itertuples()])
    return pd.concat([scores, others], ignore_index=True).assign(paper=paper.title)


def _ours(run: Run, number: Any) -> dict[str, Any]:
    blank = {"ours": "", "stand_in": "", "closeness": "", "verdict": "not a score"}
    if number.model not in run.paper.models:
        return blank | {"verdict": "not rerun"}
    rows = select(run.predictions, model=number.model, protocol="as_published", part="test")
    if number.unit == "images":
        value = (rows["label"] + " as " + rows["predicted"] == number.metric).sum()
    elif number.unit == "rate":
        rows, positive = select(rows, split=number.split), run.info["positive"]
        false_rates, true_rates, _ = roc_curve(rows["label"] == positive, rows[f"score_{positive}"])
        value = true_rates[false_rates <= 0.02].max()
    else:
        rows = select(run.measurements, model=number.model, protocol=["", "as_published"])
        value = select(rows, name=number.metric)["value"].median()
    if pd.isna(value) or (number.unit == "minutes" and number.model in run.paper.untimed):
        return blank
    stand_in = select(run.scores, model=number.model)["stand_in"].iloc[0]
    ours = {"value": value, "ours": rounded(value) + marks(stand_in)}
    return blank | ours | {"stand_in": stand_in, "closeness": closeness(stand_in)}


def download(sources: Sources) -> pd.DataFrame:
    return pd.concat(map(scoreboard, sources.papers()))[DOWNLOAD].round(6)


def tally(sources: Sources) -> str:
    """How many of each paper's numbers got each verdict, the stand-ins apart."""
    rows = pd.concat(map(scoreboard, sources.papers()), ignore_index=True)
    judged = select(rows, verdict=VERDICTS)
    basis = judged["stand_in"].map(lambda kinds: "a stand-in" if kinds else "same data")
    lines = [
        {"paper, rerun on": f"{paper},{NEW_LINE}{kind}"}
        | {name: (own == name).sum() for name in VERDICTS}
        for (paper, kind), own in judged["verdict"].groupby([judged["paper"], basis], sort=False)
    ]
    others = rows["verdict"].value_counts()
    note = f"Also below: {others['not rerun']} numbers of other people's systems, not rerun;"
    note += f" {others['one fold']} of single folds;"
    note += f" and {others['not a score']} counts, times and points on curves."
    return as_html(pd.DataFrame(lines), note)


def every_number(sources: Sources) -> str:
    """A folded table for each of the papers' own, under a form that filters them."""
    papers = {run.paper.name: _shown(run) for run in sources.papers()}
    everything = pd.concat(papers.values())
    choices = {
        "paper": everything["paper"].unique(),
        "table": sorted(everything["table"].unique(), key=_table_order),
        "metric": sorted(everything["kind"].unique(), key=str.casefold),
        "verdict": [*VERDICTS, *sorted(set(everything["verdict"]) - set(VERDICTS))],
    }
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True)
    templates.filters["words"] = words
    template = templates.get_template("scoreboard.html")
    return template.render(papers=papers, choices=choices, legend=legend)


def _shown(run: Run) -> pd.DataFrame:
    rows = scoreboard(run).sort_values("table", key=lambda t: t.map(_table_order), kind="stable")
    setting = rows[["task", "split", "part"]]
    varies = setting.replace("", None).groupby(rows["table"]).transform("nunique") > 1
    names = pd.concat([rows["metric"], setting.where(varies, "")], axis=1)
    renamed = {m: f"the paper's “{name}” is our {words(m)}" for m, name in run.paper.calls.items()}
    return rows.assign(
        quantity=[", ".join(words(name) for name in line if name) for line in names.to_numpy()],
        renamed=rows["metric"].map(renamed),
        kind=[_kind(run.paper, row) for row in rows.itertuples()],
        theirs=[
            row.printed if pd.isna(row.reported) else f"{100 * row.reported:.4g}"
            for row in rows.itertuples()
        ],
    )


def _table_order(name: str) -> tuple[int, int]:
    kind, _, number = name.partition(" ")
    return ["Table", "Figure", "Text"].index(kind), int(number or 0)


def _kind(paper: Paper, row: Any) -> str:
    """What the filter calls a number: its metric, without the class or the fold."""
    if row.unit == "images":
        return "count of images"
    return words(re.sub(rf"_(fold_\d+|{'|'.join(paper.images)})$", "", row.metric))
