"""``covidlib claims`` over the papers' own tables."""

from fractions import Fraction

import pandas as pd

from book._ext.sources import Sources
from covidlib.evaluation.claims import Printed, fitting_matrices
from covidlib.papers import Paper, load_paper, paper_names
from covidlib.report.style import as_html
from covidlib.report.verdicts import reported
from covidlib.results import select

CHECKED = ["accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1"]


def results(sources: Sources) -> str:
    """Each paper's two-class results, and how many fit a confusion matrix."""
    rows = pd.concat(_checked(load_paper(name)) for name in paper_names())
    tally = pd.crosstab(rows["paper"], rows["fit"]).loc[rows["paper"].unique()]
    tally = tally.reindex(columns=["fits", "within a last digit", "does not fit"], fill_value=0)
    each = as_html(rows, "Cases and controls are those of the test images.")
    folded = f"<summary>All {len(rows)} results</summary>{each}"
    tally = tally.rename_axis(columns=None).reset_index()
    return f'{as_html(tally)}<details class="folded">{folded}</details>'


def _checked(paper: Paper) -> pd.DataFrame:
    positive, control = list(paper.images)[:2]
    names = {f"recall_{positive}": "sensitivity", f"recall_{control}": "specificity"}
    names |= {f"precision_{positive}": "precision", f"f1_{positive}": "f1"}
    numbers = reported(paper.name).replace({"metric": names}).dropna(subset="reported")
    numbers = numbers[
        numbers["table"].str.startswith("Table") & numbers["model"].isin(paper.models)
    ]
    numbers = select(numbers, metric=CHECKED, part="test", task=["binary", "covid_vs_rest"])
    lines = []
    for (model, task, split), own in numbers.groupby(["model", "task", "split"], sort=False):
        scores = {
            row.metric: Printed.read(row.printed + ("%" if row.unit == "percent" else ""))
            for row in own.itertuples()
        }
        if len(scores) < 2:
            continue
        cases, controls = _test_images(paper, model, task, split)
        fit = "fits"
        if not fitting_matrices(cases, controls, scores).count:
            is_near = fitting_matrices(cases, controls, scores, slack=Fraction(1)).count
            fit = "within a last digit" if is_near else "does not fit"
        lines.append((paper.title, model, split, len(scores), cases, controls, fit))
    columns = ["paper", "model", "split", "scores", "cases", "controls", "fit"]
    return pd.DataFrame(lines, columns=columns)


def _test_images(paper: Paper, model: str, task: str, split: str) -> tuple[int, int]:
    if model in paper.tested:
        return paper.tested[model]
    cases, *others = paper.class_sizes(model, split).values()
    return round(cases), round(others[0] if task == "binary" else sum(others))
