"""What the readings of a paper's text give: its specification curve, and the account of its gap."""

import shlex
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from book._ext.headlines import claim, headline_scores
from book._ext.sources import Sources
from book._ext.stored_readings import MAIN
from covidlib.report.style import as_html, colour, figure, words
from covidlib.report.verdicts import legend, marks, verdict_of
from covidlib.results import Run, select


def curve(sources: Sources, name: str) -> None:
    """Every reading's accuracy, in rising order, over a chart of the settings that it changes."""
    run, rows = sources.run(name), sources.readings(name)
    wide = rows.pivot_table("accuracy", ["model", "reading"], "protocol")
    wide = wide.sort_values("as_published", kind="stable")
    changes, places = _changes(run, wide.index), np.arange(len(wide))
    heights = [3, 0.19 * len(changes)]
    alt = f"The accuracy of {len(wide)} readings under each protocol, against the reported one."
    with figure(alt, 2, 1, (7.5, 1 + sum(heights)), sharex=True, height_ratios=heights) as axes:
        top, bottom = axes
        top.axhline(claim(run)["reported"], color=colour("reported"), ls="--", label="reported")
        for protocol in [name for name in run.paper.protocols if name in wide]:
            look = {"ms": 4, "color": colour(protocol), "label": words(protocol)}
            top.plot(places, wide[protocol], "o", **look)
        for place in places[wide.index.get_level_values("reading") == MAIN]:
            for axis in axes:
                axis.axvspan(place - 0.5, place + 0.5, color="#DDDDDD", lw=0, label="main reading")
        top.set_ylabel("accuracy" + marks(" ".join(rows["stand_in"])))
        top.yaxis.set_major_formatter(PercentFormatter(1))
        _draw_changes(bottom, changes)
        notes = [legend(rows["stand_in"])]
        if run.paper.open_points.knowing_the_target:
            notes.append("* Found knowing the reported number.")
        handles, labels = top.get_legend_handles_labels()
        entries, title = dict(zip(labels, handles, strict=True)), " ".join(notes).strip() or None
        top.figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=3, title=title
        )


def _changes(run: Run, results: pd.MultiIndex) -> dict[str, list[bool]]:
    """For each departure from the headline model and the main reading, the results that have it."""
    points, departures = run.paper.open_points, []
    for model, reading in results:
        own = [] if reading == MAIN else reading.split(", ")
        departures.append(own + ([] if model == run.paper.headline.model else [f"model={model}"]))
    order = [*points.settings, "model"]
    names = sorted(set().union(*departures), key=lambda c: (order.index(c.split("=")[0]), c))
    starred = {f"{setting}={value}" for setting, value in points.knowing_the_target.items()}
    return {n + ("*" if n in starred else ""): [n in own for own in departures] for n in names}


def _draw_changes(axis: Any, changes: dict[str, list[bool]]) -> None:
    lines, places = np.nonzero(np.array(list(changes.values())))
    axis.plot(places, lines, "s", ms=3.5, color="#333333")
    axis.set(yticks=range(len(changes)), yticklabels=changes, ylim=(len(changes) - 0.5, -0.5))
    axis.set(xticks=[], xlabel="readings, by their as-published accuracy")
    axis.grid(axis="y", color="#EEEEEE")


def gap(sources: Sources, name: str) -> str:
    """From the leak-free result up to the reported number, a step at a time."""
    run = sources.run(name)
    steps, target = _steps(run, sources.readings(name)), claim(run)["reported"]
    stand_ins = headline_scores(run)["stand_in"]
    signs, (step, what, before) = marks(stand_ins.iloc[0]), steps[0]
    digits = 2 if target - before < 0.01 else 1
    lines = [(step, what, "", f"{100 * before:.{digits}f}{signs}")]
    for step, what, accuracy in steps[1:]:
        if before >= target:
            lines.append((step, "Not needed: the number is reached", "", ""))
            continue
        gain = _points(min(accuracy, target) - before, digits) + signs
        reached = "not run" if step == "Seed" else f"{100 * accuracy:.{digits}f}{signs}"
        lines.append((step, what, gain, reached))
        before = accuracy
    rest = _points(max(target - before, 0), digits) + signs
    lines.append(("Unexplained", "What remains", rest, f"{100 * target:.4g} reported"))
    table = pd.DataFrame(lines, columns=["step", "what it is", "points", "accuracy"])
    note = "The account of the gap, in percent. A step's points count only up to the reported"
    note += f" number. Task: {words(run.paper.headline.task)}."
    return as_html(table, f"{note} {legend(stand_ins)}")


def _points(gain: float, digits: int) -> str:
    return f"{100 * gain:+z.{digits}f}".replace("-", "−")


def _steps(run: Run, rows: pd.DataFrame) -> list[tuple[str, str, float]]:
    points, ours = run.paper.open_points, headline_scores(run)["value"]
    published = select(rows, protocol="as_published")
    steps = [
        ("Start", "The main reading, leak-free", ours["leak_free"]),
        ("Leak", "The main reading, as published", ours["as_published"]),
    ]

    def add_best(step: str, candidates: pd.DataFrame) -> None:
        best = candidates.loc[candidates["accuracy"].idxmax()]
        if best["accuracy"] > steps[-1][2]:
            steps.append((step, _described(run, best), best["accuracy"]))
        else:
            steps.append((step, "None scores higher", steps[-1][2]))

    if points.of_the_data:
        one_such_change = rf"({'|'.join(points.of_the_data)})=\w+"
        add_best("Data", published[published["reading"].str.fullmatch(one_such_change)])
    elif "data" in rows["stand_in"].iloc[0]:
        steps.append(("Data", "Unknown: we lack the paper's own", steps[-1][2]))
    else:
        steps.append(("Data", "None: the images are the paper's own", steps[-1][2]))
    add_best("Reading", published)
    if points.suspected_leaks:
        add_best("Suspected leak", select(rows, protocol=points.suspected_leaks))
    seeds = select(headline_scores(run, each_seed=True), protocol="as_published")
    seeds, so_far = seeds.set_index("seed")["value"], steps[-1][2]
    # The readings have seed 0, whose luck must not count twice.
    usual = seeds.mean() if so_far == ours["as_published"] else seeds[0]
    luck = f"An estimate: what the best of our {len(seeds)} seeds adds to the main reading"
    return [*steps, ("Seed", luck, min(so_far + seeds.max() - usual, 1))]


def _described(run: Run, row: Any) -> str:
    parts = [row["reading"] if row["reading"] != MAIN else "The main reading"]
    if row["model"] != run.paper.headline.model:
        parts.append(f"model {row['model']}")
    if row["protocol"] != "as_published":
        parts.append(f"{words(row['protocol'])}, which is our guess")
    if row["found_knowing_the_target"] == "True":
        parts.append("found knowing the target")
    return "; ".join(parts)


def number(sources: Sources, name: str, query: str) -> str:
    """``{reading}`max leak_free controls=children```: an accuracy over the matching readings.

    The first word is `min`, `median` or `max`; or `count`; or `reaching`, for how many of them
    match the reported number or exceed it, by the rule for verdicts.
    """
    how, protocol, *terms = shlex.split(query)
    filters = dict(term.split("=", 1) for term in terms)
    metric = filters.pop("metric", "accuracy")
    rows = select(sources.readings(name), protocol=protocol, **filters)
    if rows.empty:
        raise LookupError(f"no reading has {filters}")
    signs = marks(" ".join(rows["stand_in"]))
    if how == "count":
        return str(len(rows))
    if how == "reaching":
        run = sources.run(name)
        headline = claim(run)
        return f"{sum(_reaches(run, headline.copy(), value) for value in rows[metric])}{signs}"
    return f"{100 * rows[metric].agg(how):.1f}%{signs}"


def _reaches(run: Run, headline: pd.Series, accuracy: float) -> bool:
    """A reading has no interval of its own, so the headline's is moved to its accuracy."""
    headline[["value", "low", "high"]] += accuracy - headline["value"]
    return verdict_of(run.paper, headline) in ("matches", "we got more")
