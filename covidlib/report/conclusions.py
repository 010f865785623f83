"""What the tests of a reader's own model show, in plain sentences."""

import html
from collections.abc import Iterator
from typing import Any

from covidlib.evaluation.metrics import paired_difference
from covidlib.evaluation.scoring import TWO_CLASSES
from covidlib.report.style import Shown, show_output
from covidlib.report.tables import interval, signed
from covidlib.report.verdicts import legend
from covidlib.results import Run, select

METRIC = "balanced_accuracy"
SEES = {"metadata": "a file's width, height and format", "border": "the frame of the picture"}


def show(run: Run) -> None:
    lines = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in sentences(run))
    note = f"Balanced accuracy in percent, for {run.info['positive']} against the rest, with 95%"
    note += f" intervals. Chance is 50. {legend(run.scores['stand_in'])}"
    note = f'<p class="table-note">{html.escape(note)}</p>'
    show_output(Shown(f'<div class="mathjax_ignore tex2jax_ignore"><ul>{lines}</ul>{note}</div>'))


def sentences(run: Run) -> Iterator[str]:
    scores = select(run.scores, model=run.paper.headline.model, task=TWO_CLASSES, metric=METRIC)
    found = {row.protocol: row for row in scores.itertuples()}
    if home := found.get("leak_free"):
        yield _leak_free(run, home)
        if home.low > 0.5:
            yield _floors(run)
    if home and "by_image" in found:
        yield _by_image(run, found["by_image"])
    if "shuffled_labels" in found:
        yield _shuffled(found["shuffled_labels"])
    if "lungs_hidden" in found:
        yield _lungs_hidden(run, found["lungs_hidden"], home)
    yield _external(run, found.get("external"), home)


def _gap(run: Run, one: tuple[str, str], other: tuple[str, str]) -> tuple[float, float, float]:
    """The paired difference of two results, each named by its model and protocol."""
    rows = select(run.predictions, task=TWO_CLASSES)
    first, second = (select(rows, model=m, protocol=protocol) for m, protocol in (one, other))
    return paired_difference(first, second, METRIC, run.info["positive"])


def _leak_free(run: Run, home: Any) -> str:
    text = f"Leak-free, the model scores {interval(home)}"
    text += "." if home.low > 0.5 else ", which cannot be told from chance."
    if not run.info["data"]["patients_known"]:
        text += " Patient ids are missing, so even that may be too high: give them in a table."
    return text


def _floors(run: Run) -> str:
    floors = select(run.scores, model=list(SEES), task=TWO_CLASSES, protocol="leak_free")
    best = next(select(floors, metric=METRIC).nlargest(1, "value").itertuples())
    gap = _gap(run, (run.paper.headline.model, "leak_free"), (best.model, "leak_free"))
    text = f"The best floor, which sees only {SEES[best.model]}, scores {interval(best)}."
    if gap[1] > 0:
        return f"{text} The model beats it by {signed(*gap, best.stand_in, ' points')}."
    return f"{text} The model does not clearly beat it, so its score is no evidence of disease."


def _by_image(run: Run, row: Any) -> str:
    gap = _gap(run, (row.model, "by_image"), (row.model, "leak_free"))
    text = f"A split by image gives {interval(row)}"
    if gap[1] > 0:
        return f"{text}: it flatters the model by {signed(*gap, row.stand_in, ' points')}."
    return f"{text}, which is not clearly more."


def _shuffled(row: Any) -> str:
    text = f"With each patient's label drawn at random, that split gives {interval(row)}."
    if row.low > 0.5:
        return f"{text} So the model recognises patients or copies. Always split by patient."
    return f"{text} That is no clear sign of a leak."


def _lungs_hidden(run: Run, row: Any, home: Any) -> str:
    text = f"With the lungs hidden it scores {interval(row)}"
    if row.low <= 0.5:
        return f"{text}, which cannot be told from chance."
    text += ", so something outside them gives the class away."
    if home and _gap(run, (row.model, "leak_free"), (row.model, "lungs_hidden"))[1] <= 0:
        text += " Seeing the lungs adds nothing that we can measure."
    return f"{text} Take cases and controls from the same sources."


def _external(run: Run, row: Any, home: Any) -> str:
    if row is None:
        rows = select(run.scores, model=run.paper.headline.model, protocol="external")
        for only in rows.head(1).itertuples():
            return f"{only.dataset} has one class, and there the {only.metric} is {interval(only)}."
        return "It was not tested on another source. Name one as external_dataset."
    text = f"Frozen, on {row.dataset}, it scores {interval(row)}"
    if row.low <= 0.5:
        return f"{text}, which is no better than chance: the model does not transfer as it is."
    if home and row.high < home.low:
        return f"{text}: above chance, but clearly less than at home."
    return f"{text}, which is above chance" + (
        " and not clearly less than at home." if home else "."
    )
