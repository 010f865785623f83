"""What an audit's measurements mean, the worst first, and what to do about each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from covidlib.audit.checks import Audit, testable_facts
from covidlib.audit.predictions import AS_GIVEN, WITHOUT_CROSSINGS, Scored
from covidlib.data.facts import FACTS, facts_of
from covidlib.data.folders import some
from covidlib.report.style import words
from covidlib.report.tables import interval
from covidlib.results import select

LEVELS = ALARM, CAUTION, TOO_SMALL, NO_SIGN = "Alarm", "Caution", "Too small to tell", "No sign"
FEWEST_PATIENTS = 25  # in a class; with fewer, a mark on half of the cases mostly goes unseen
SAME_SOURCES = "Take all classes from the same sources and devices, and export them in one way."
SPLIT_AGAIN = "Split again with each patient and each set of copies on one side, and train anew."


class Finding(NamedTuple):
    level: str
    what: str
    advice: str

    def __str__(self) -> str:
        return f"{self.level}: {self.what}\n  Next: {self.advice}"


def findings(found: Audit) -> list[Finding]:
    """Never empty: the first is the audit's verdict."""
    listed = list(_of_the_split(found))
    listed += _of_predictions(found, found.predictions) if found.predictions else []
    listed += _of_the_images(found)
    nothing = Finding(
        NO_SIGN,
        "nothing here tells the classes apart without the lungs, or crosses a split.",
        "A shortcut inside the picture, such as a tube, escapes these checks. Train once with the"
        " lungs hidden, and test on another source: `covidlib run own_model` does both.",
    )
    return sorted(listed, key=lambda finding: LEVELS.index(finding.level)) or [nothing]


def caveats(found: Audit) -> list[str]:
    """What was assumed, or could not be checked."""
    data, said = found.data, []
    if n_sets := found.copies["set"].nunique():
        said.append(f"Sets of copies: {n_sets:,}, with {len(found.copies):,} images.")
    if n_unknown := (data.table["patient"] == "").sum():
        said.append(
            f"Patient ids are missing for {n_unknown:,} images, so one patient may stand on both"
            " sides of a split unseen. Give them in a table, or by `patient_pattern` in a"
            " description."
        )
    facts, tested = facts_of(data.table).replace("", None), testable_facts(data)
    if untested := [str(f) for f in facts if f not in tested and facts[f].nunique() > 1]:
        said.append(f"Known for too few patients of a class to test: {', '.join(untested)}.")
    if found.positive is None:
        said.append("No class is plainly the one of interest. Name it with --positive.")
    return said + (found.predictions.given.notes if found.predictions else [])


def _of_the_split(found: Audit) -> Iterator[Finding]:
    for unit, name in {"set": "sets of copies", "patient": "patients"}.items():
        if count := found.crossing(unit, "split"):
            what = f"{name} that cross the given splits: {count:,}."
            yield Finding(ALARM, f"{what} No score on these splits can be trusted.", SPLIT_AGAIN)


def _of_the_images(found: Audit) -> Iterator[Finding]:
    strong, data = found.strong_shortcuts(), found.data
    if strong:
        yield _shortcut(found, ALARM, strong)
    if weak := [name for name in found.shortcuts() if name not in strong]:
        yield _shortcut(found, CAUTION, weak)
    if count := found.crossing("set", "label"):
        what = f"sets of copies that cross classes: {count:,}."
        yield Finding(CAUTION, what, "Correct their labels. duplicates.csv lists them.")
    patients = data.table.groupby("label")["group"].nunique()
    if patients.min() < FEWEST_PATIENTS and not strong:
        what = f"{patients.idxmin()} has only {patients.min()} patients or distinct pictures, so"
        what += " even a strong shortcut could pass unseen."
        yield Finding(TOO_SMALL, what, f"Audit again with {FEWEST_PATIENTS} or more in each class.")


def _shortcut(found: Audit, level: str, floors: list[str]) -> Finding:
    what = "" if level == ALARM else "there is a weak sign that "
    what += f"the classes can be told apart without the lungs, by {' and by '.join(floors)}."
    facts = [name for name in floors if name in FACTS]
    advice = [SAME_SOURCES] if len(facts) < len(floors) else []
    if facts:
        advice.append(f"Match the classes by {' and '.join(facts)}, or score within each.")
    details = [_imbalance(found, fact) for fact in facts]
    advice.append("Then test on another source.")
    return Finding(level, " ".join([what, *details]), " ".join(advice))


def _imbalance(found: Audit, fact: str) -> str:
    """The value whose share differs most between two classes."""
    values = facts_of(found.data.table)[fact].replace("", None)
    shares = pd.crosstab(values, found.data.table["label"], normalize="columns")
    value = (shares.max(axis=1) - shares.min(axis=1)).idxmax()
    most, least = shares.loc[value].idxmax(), shares.loc[value].idxmin()
    return (
        f"The {fact} is {value} in {shares.loc[value, most]:.0%} of {most},"
        f" and in {shares.loc[value, least]:.0%} of {least}."
    )


def headline(scored: Scored, protocol: str = AS_GIVEN) -> str:
    """The predictions' main scores in a line."""
    rows = scored.overall(protocol=protocol, metric=scored.given.metrics)
    if rows.empty:  # the images are of one class
        rows = scored.overall(protocol=protocol)
    return ", ".join(f"{words(row.metric)} {_text(row)}" for row in _rows(rows))


def _rows(table: pd.DataFrame) -> Iterator[Any]:
    return table.assign(stand_in="").itertuples()


def _text(row: Any) -> str:
    return interval(row).replace("\u2060", "")  # terminals show the word joiner as a box


def _of_predictions(found: Audit, scored: Scored) -> Iterator[Finding]:
    given, images = scored.given, scored.images
    links = images["crosses"][images["crosses"] != ""].value_counts()
    if len(links):
        kinds = ", ".join(f"{count:,} by {link}" for link, count in links.items())
        what = f"{links.sum():,} of the {len(images):,} scored images cross the split: {kinds}."
        what += f" Without them: {headline(scored, WITHOUT_CROSSINGS) or 'nothing to score'}."
        yield Finding(ALARM, what, SPLIT_AGAIN)
    yield from _of_the_score(found, scored)
    if given.unknown:
        what = f"{len(given.unknown):,} files of {given.name} are not in the dataset, and were not"
        what += f" scored: {some(given.unknown)}."
        yield Finding(CAUTION, what, "Correct their names. unmatched.csv lists them all.")
    if given.missing:
        what = f"{len(given.missing):,} images have no prediction: {some(given.missing)}."
        what += " They were taken for training images."
        advice = "If so, list them with `split` as train. If not, add their predictions."
        yield Finding(CAUTION, what, f"{advice} unmatched.csv lists them all.")
    if not scored.has_training_side:
        what = "every image has a prediction, and none a fold or split, so nothing shows whether"
        what += " the model was trained on these patients."
        yield Finding(
            CAUTION, what, "Unless it is a frozen model's test set, add `fold` or `split`."
        )


def _of_the_score(found: Audit, scored: Scored) -> Iterator[Finding]:
    metric = scored.given.metrics[0]
    for whole in _rows(scored.overall(protocol=AS_GIVEN, metric=metric)):
        said = f"the predictions' {words(metric)} is {_text(whole)}"
        if whole.high < 0.5:
            advice = f"See that the score is that of {found.positive}, or pass --positive."
            yield Finding(ALARM, f"{said}, which is worse than chance.", advice)
        elif whole.low <= 0.5:
            advice = "Test on more patients, or improve the model."
            yield Finding(CAUTION, f"{said}, which cannot be told from chance.", advice)
        else:
            gaps = scored.overall(metric=[f"{metric}_minus_{name}" for name in found.shortcuts()])
            if unbeaten := [
                name.partition("_minus_")[2] for name in gaps["metric"][gaps["low"] <= 0]
            ]:
                what = f"{said}, not clearly more than {' or '.join(unbeaten)} alone gives."
                advice = (
                    "Take the score as no evidence of disease until it holds on another source."
                )
                yield Finding(ALARM, what, advice)
        strata = select(scored.scores, metric=metric, by=FACTS)
        for weakest in _rows(strata[strata["high"] < whole.low].nsmallest(1, "high")):
            what = f"where the {weakest.by} is {weakest.stratum}, the {words(metric)} falls to"
            what += f" {_text(weakest)}."
            yield Finding(CAUTION, what, f"Report the scores by {weakest.by}.")
