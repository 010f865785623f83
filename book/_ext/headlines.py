"""The result that each paper leads with, and the figure of all five."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from book._ext.sources import Sources, load_run
from covidlib._core.files import replacing
from covidlib.evaluation.floors import FLOORS
from covidlib.report.figures import RUNGS
from covidlib.report.seeds import over_seeds
from covidlib.report.style import SMALLEST_TEXT, collected, colour, figure, words
from covidlib.report.verdicts import compare, legend, marks
from covidlib.results import Run, select


def headline_scores(
    run: Run, metric: str = "accuracy", model: str | None = None, each_seed: bool = False
) -> pd.DataFrame:
    """The scores of a paper's headline model, or of another on the same splits, by protocol.

    They are means over the seeds, unless `each_seed` asks for a row for each.
    """
    headline = run.paper.headline
    rows = run.every_seed if each_seed else over_seeds(run)
    rows = select(rows, model=model or headline.model, task=headline.task, part="test")
    rows = select(rows, metric=metric)
    own_split_first = rows.sort_values("split", key=lambda s: s != headline.split, kind="stable")
    rows = own_split_first.drop_duplicates(["protocol", "seed"])
    return rows.set_axis(rows["protocol"].to_numpy())


def claim(run: Run) -> pd.Series:
    """The row of `compare` for the accuracy that a paper leads with."""
    headline = run.paper.headline.model_dump()
    return select(compare(run), **headline, metric="accuracy", part="test").iloc[0]


def ladders(runs: Sequence[Run]) -> None:
    """Every paper's headline accuracy, from the reported number down to the external test."""
    papers = {run.paper.title: _rungs(run) for run in runs}
    listed = "; ".join(f"{title}: {', '.join(rungs['text'])}" for title, rungs in papers.items())
    alt = f"Accuracy in percent as reported, as published, leak-free and external. {listed}."
    with figure(alt, 1, len(runs), (8.2, 3.1), sharey=True) as axes:
        for axis, run, (title, rungs) in zip(axes, runs, papers.items(), strict=True):
            _draw(axis, rungs, _best_floor(run))
            axis.set(title=title, xticks=[], xlim=(-0.7, 3.9), ylim=(0.27, 1.09))
        axes[0].set(ylabel="accuracy", yticks=[0.5, 0.75, 1])
        axes[0].yaxis.set_major_formatter(PercentFormatter(1, 0))
        signs = legend(pd.concat(papers.values())["stand_in"].dropna())
        note = f"{signs} The external sets' chance is about 50%."
        place = {"loc": "outside lower center", "ncols": 5, "title_fontsize": 8.5}
        axis.figure.legend(*axis.get_legend_handles_labels(), title=note, **place)


def _rungs(run: Run) -> pd.DataFrame:
    number, ours = claim(run)["reported"], headline_scores(run).loc[list(RUNGS)]
    ours["text"] = [f"{100 * row.value:.1f}{marks(row.stand_in)}" for row in ours.itertuples()]
    theirs = dict.fromkeys(("value", "low", "high"), number) | {"text": f"{100 * number:.4g}"}
    return pd.concat([pd.DataFrame(theirs, ["reported"]), ours])


def _best_floor(run: Run) -> float:
    return max(headline_scores(run, model=floor)["value"].get("leak_free", 0) for floor in FLOORS)


def _draw(axis: Any, rungs: pd.DataFrame, floor: float) -> None:
    axis.plot(rungs["value"].to_numpy(), color="#BBBBBB", lw=1.2)
    for x, rung in enumerate(rungs.itertuples()):
        shade = colour(rung.Index)
        axis.plot(x, rung.value, "o" if x else "D", color=shade, label=words(rung.Index))
        axis.vlines(x, rung.low, rung.high, color=shade, lw=2)
        edge, offset = (rung.low, -13) if x % 2 else (rung.high, 6)  # in turn, so none collide
        axis.annotate(
            rung.text,
            (x, edge),
            (0, offset),
            textcoords="offset points",
            ha="center",
            size=SMALLEST_TEXT,
        )
    axis.plot(
        [1.55, 2.45], [floor] * 2, color="#444444", lw=1.2, ls=(0, (2, 1)), label="best floor"
    )


def redraw_headline(root: Path) -> None:
    """Draw the README's figure from the published runs. It carries its numbers as text."""
    load_run.cache_clear()  # publishing has just replaced some of them
    with collected() as pictures:
        ladders(Sources(root).papers())
    (png, alt), notes = pictures[0], PngInfo()
    notes.add_text("Description", alt)
    with replacing(root / "results" / "headline.png") as scratch:
        Image.open(io.BytesIO(png)).save(scratch, "PNG", pnginfo=notes)
