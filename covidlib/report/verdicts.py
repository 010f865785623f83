"""The papers' numbers, and the one rule that compares ours with them."""

import pandas as pd

from covidlib.papers import load_paper
from covidlib.results import Run, select

TOLERANCE = 0.03
MATCH_ON = ["model", "task", "split", "part", "metric"]
MARKS = {"weights": "†", "method": "§", "data": "‡"}


def reported(paper: str) -> pd.DataFrame:
    """A paper's numbers as printed. Scores also have a fraction in `reported`."""
    table = pd.read_csv(load_paper(paper).reported, dtype=str, keep_default_na=False)
    divisor = table["unit"].map({"percent": 100, "fraction": 1})
    return table.assign(reported=pd.to_numeric(table["printed"], errors="coerce") / divisor)


def verdict(number: float, value: float, low: float, high: float) -> str:
    """Judge a reported `number` by our as-published `value` and its interval."""
    if number > high:
        return "we got less"
    if number < low:
        return "we got more"
    return "matches" if abs(number - value) <= TOLERANCE + 1e-9 else "inconclusive"


def compare(run: Run) -> pd.DataFrame:
    """Every reported score beside ours, with its `verdict` and the rerun's `closeness`.

    Empty unless the run repeats the paper: a demo, quick or own-data run gets no verdicts.
    """
    paper = run.paper
    theirs = reported(paper.name).dropna(subset="reported")
    ours = select(run.scores, protocol="as_published")
    table = theirs.merge(ours[[*MATCH_ON, "value", "low", "high", "stand_in"]], "left", MATCH_ON)
    quoted = ~table["model"].isin(paper.models)
    table["stand_in"] = table["stand_in"].fillna("")
    numbers = table[["reported", "value", "low", "high"]].to_numpy()
    table["verdict"] = pd.Series([verdict(*row) for row in numbers]).mask(quoted, "not rerun")
    table["closeness"] = table["stand_in"].map(closeness).mask(quoted, "")
    return table[(quoted | table["value"].notna()) & run.info["comparable"]]


def closeness(stand_in: str) -> str:
    return f"stand-in {' and '.join(stand_in.split())}" if stand_in else "same data"


def marks(stand_in: str) -> str:
    """The signs that follow a stand-in's number wherever it is shown."""
    return "".join(sign for kind, sign in MARKS.items() if kind in stand_in.split())


def legend(stand_ins: pd.Series) -> str:
    kinds = set(" ".join(stand_ins).split())
    notes = [f"{sign} stand-in {kind}" for kind, sign in MARKS.items() if kind in kinds]
    return ", ".join(notes) + ": indicative only." if notes else ""
