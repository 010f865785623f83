"""The papers' numbers, and the one rule that compares ours with them."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import pandas as pd

from covidlib.evaluation.metrics import Z, wilson
from covidlib.papers import Paper, load_paper
from covidlib.report.seeds import over_seeds
from covidlib.results import Run, select

TOLERANCE = 0.03
MATCH_ON = ["model", "task", "split", "part", "metric"]
OF_OURS = ["value", "low", "high", "seed_sd", "seeds", "stand_in"]
MARKS = {"weights": "†", "method": "§", "data": "‡"}


def reported(paper: str) -> pd.DataFrame:
    """A paper's numbers as printed. Scores also have a fraction in `reported`."""
    path = load_paper(paper).reported
    table = pd.DataFrame(columns=["table", *MATCH_ON, "printed", "unit"], dtype=str)
    if path.exists():  # our own experiments report nothing
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
    divisor = table["unit"].map({"percent": 100, "fraction": 1})
    return table.assign(reported=pd.to_numeric(table["printed"], errors="coerce") / divisor)


class Claim(NamedTuple):
    """A reported score, half the step of its last digit, and how many images it counts."""

    number: float
    rounding: float
    trials: float


def verdict(claim: Claim, ours: Any) -> str:
    """Judge a claim by our as-published `value`, `low`, `high`, `seed_sd` and `seeds`."""
    their_low, their_high = wilson(claim.number * claim.trials, claim.trials)
    is_above = claim.number > ours.value
    # Each interval counts with the arm that points towards the other number.
    our_error = ours.high - ours.value if is_above else ours.value - ours.low
    their_error = claim.number - their_low if is_above else their_high - claim.number
    seed_error = Z * ours.seed_sd * math.sqrt(1 + 1 / ours.seeds)
    distance = abs(claim.number - ours.value) - claim.rounding
    if distance > math.hypot(our_error, their_error, seed_error):
        return "we got less" if is_above else "we got more"
    return "matches" if distance <= TOLERANCE + 1e-9 else "inconclusive"


def compare(run: Run) -> pd.DataFrame:
    """Every reported score beside ours, with its `verdict` and the rerun's `closeness`.

    Empty unless the run repeats the paper: a demo, quick or own-data run gets no verdicts.
    """
    paper = run.paper
    theirs = reported(paper.name).dropna(subset="reported")
    ours = select(over_seeds(run), protocol="as_published")
    table = theirs.merge(ours[[*MATCH_ON, *OF_OURS]], "left", MATCH_ON)
    is_quoted = ~table["model"].isin(paper.models)
    table = table[(is_quoted | table["value"].notna()) & run.info["comparable"]]
    table = table.fillna({"stand_in": ""})
    return table.assign(
        verdict=[verdict_of(paper, row) for row in table.itertuples()],
        closeness=table["stand_in"].map(closeness).mask(is_quoted, ""),
    )


def verdict_of(paper: Paper, row: Any) -> str:
    """The verdict on a row that has a reported number and our score."""
    if row.model not in paper.models:
        return "not rerun"
    if "_fold_" in row.metric:  # the paper's fold and ours hold different images
        return "one fold"
    last_digit = 10 ** int(Decimal(row.printed).as_tuple().exponent)
    rounding = last_digit / 2 / (100 if row.unit == "percent" else 1)
    return verdict(Claim(row.reported, rounding, trials(paper, row)), row)


def trials(paper: Paper, row: Any) -> float:
    """How many of the paper's images one of its scores counts."""
    sizes = paper.class_sizes(row.model, row.split, row.part)
    counts = list(sizes.values())[: 2 if row.task == "binary" else None]
    if row.metric == "accuracy":
        return sum(counts)
    if row.metric in ("sensitivity", "precision", "f1"):
        return counts[0]
    if row.metric == "specificity":
        return sum(counts[1:])
    if (label := row.metric.partition("_")[2]) in sizes:  # such as recall_covid
        return sizes[label]
    # A mean over the classes varies as a proportion of so many images would.
    return len(counts) ** 2 / sum(1 / count for count in counts)


def closeness(stand_in: str) -> str:
    return f"stand-in {' and '.join(stand_in.split())}" if stand_in else "same data"


def marks(stand_in: str) -> str:
    """The signs that follow a stand-in's number wherever it is shown."""
    return "".join(sign for kind, sign in MARKS.items() if kind in stand_in.split())


def legend(stand_ins: pd.Series) -> str:
    kinds = set(" ".join(stand_ins).split())
    notes = [f"{sign} stand-in {kind}" for kind, sign in MARKS.items() if kind in kinds]
    return ", ".join(notes) + ": indicative only." if notes else ""
