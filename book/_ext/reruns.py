"""How a reader's rerun differs from the published run."""

import pandas as pd

from covidlib.evaluation.scoring import KEYS
from covidlib.report.style import as_html
from covidlib.results import Run


def side_by_side(rerun: Run, published: Run) -> pd.DataFrame:
    """The scores that both runs have, and their difference in `points`."""
    names = [key for key in KEYS if key != "seed"] + ["metric"]
    both = rerun.scores.merge(published.scores, on=names, suffixes=("", "_published"))
    return both.assign(points=(100 * (both["value"] - both["value_published"])).round(2))


def rerun_differences(rerun: Run, published: Run) -> str:
    """A note, in MyST, on how a rerun's scores differ from the published ones."""
    both = side_by_side(rerun, published)
    if not rerun.info["comparable"] or both.empty:
        return "```{note}\nThis is not the published run, and it does not repeat the paper.\n```"
    outside = ~both["value"].between(both["low_published"], both["high_published"])
    changed = both[both["points"] != 0].sort_values("points", key=abs, ascending=False)
    table = as_html(changed[["model", "task", "protocol", "metric", "points"]].head(10))
    return (
        f"````{{admonition}} This is a rerun\n{len(changed):,} of {len(both):,} scores differ"
        f" from the published run's, and {outside.sum():,} lie outside its intervals. The numbers"
        " on this page are the rerun's; the conclusions were written for the published run.\n\n"
        + (f"```{{raw}} html\n{table}\n```\n" if len(changed) else "")
        + "````"
    )
