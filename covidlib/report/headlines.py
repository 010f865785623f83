"""The result that each paper leads with, and the figure of all five."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from covidlib.evaluation.floors import FLOORS
from covidlib.papers import load_paper
from covidlib.report.figures import RUNGS
from covidlib.report.style import colour, figure, words
from covidlib.report.verdicts import compare, legend, marks
from covidlib.results import Run, select


def headline_scores(run: Run, metric: str = "accuracy", model: str | None = None) -> pd.DataFrame:
    """The scores of a paper's headline model, or of another on the same splits, by protocol."""
    headline = load_paper(run.info["paper"]).headline
    rows = select(run.scores, model=model or headline.model, task=headline.task, part="test")
    rows = select(rows, metric=metric)
    own_split_first = rows.sort_values("split", key=lambda s: s != headline.split, kind="stable")
    return own_split_first.drop_duplicates("protocol").set_index("protocol", drop=False)


def claim(run: Run) -> pd.Series:
    """The row of `compare` for the accuracy that a paper leads with."""
    headline = load_paper(run.info["paper"]).headline.model_dump()
    return select(compare(run), **headline, metric="accuracy", part="test").iloc[0]


def ladders(runs: Sequence[Run]) -> None:
    """Every paper's headline accuracy, from the reported number down to the external test."""
    rungs = {load_paper(r.info["paper"]).title: headline_scores(r).loc[list(RUNGS)] for r in runs}
    values = [
        [claim(r)["reported"], *ours["value"]] for r, ours in zip(runs, rungs.values(), strict=True)
    ]
    labels = [
        [
            f"{100 * theirs:.4g}",
            *(f"{100 * r.value:.1f}{marks(r.stand_in)}" for r in ours.itertuples()),
        ]
        for (theirs, *_), ours in zip(values, rungs.values(), strict=True)
    ]
    listed = "; ".join(f"{t}: {', '.join(row)}" for t, row in zip(rungs, labels, strict=True))
    alt = f"Accuracy in percent as reported, as published, leak-free and external. {listed}."
    with figure(alt, 1, len(runs), (8.2, 3.1), sharey=True) as axes:
        for axis, run, title, heights, texts in zip(axes, runs, rungs, values, labels, strict=True):
            floor = max(
                s["value"].get("leak_free", 0)
                for s in (headline_scores(run, model=f) for f in FLOORS)
            )
            axis.plot(heights, color="#BBBBBB", lw=1.2)
            for x, name in enumerate(("reported", *RUNGS)):
                axis.plot(x, heights[x], "o" if x else "D", color=colour(name), label=words(name))
                _label_rung(axis, x, heights[x], texts[x], rungs[title])
            best = {"color": "#444444", "lw": 1.2, "ls": (0, (2, 1)), "label": "best floor"}
            axis.plot([1.55, 2.45], [floor] * 2, **best)
            axis.set(title=title, xticks=[], xlim=(-0.7, 3.9), ylim=(0.27, 1.09))
        axes[0].set(ylabel="accuracy", yticks=[0.5, 0.75, 1])
        axes[0].yaxis.set_major_formatter(PercentFormatter(1, 0))
        note = (
            legend(pd.concat(rungs.values())["stand_in"])
            + " The external sets' chance is about 50%."
        )
        place = {"loc": "outside lower center", "ncols": 5, "title_fontsize": 8.5}
        axis.figure.legend(*axis.get_legend_handles_labels(), title=note, **place)


def _label_rung(axis: Any, x: int, height: float, text: str, ours: pd.DataFrame) -> None:
    """Draw the interval, and put the labels above and below in turn, so that none collide."""
    low, high = ours.iloc[x - 1][["low", "high"]] if x else (height, height)
    if x:
        axis.vlines(x, low, high, color=colour(RUNGS[x - 1]), lw=2)
    edge, offset = (low, -13) if x % 2 else (high, 6)
    axis.annotate(text, (x, edge), (0, offset), textcoords="offset points", ha="center", size=8)
