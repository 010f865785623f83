"""What tables and figures call a run's tasks, and say when they have nothing to show."""

from typing import Any

import numpy as np
import pandas as pd

from covidlib._core.progress import notice
from covidlib.data.names import is_covid
from covidlib.report.style import words
from covidlib.results import Run, select


def task_words(run: Run, name: str) -> str:
    """As `words`, but with the run's own class of interest where that is not COVID-19."""
    positive = run.info["positive"]
    is_other_disease = name == "covid_vs_rest" and not is_covid(positive)
    return f"{positive} against the rest" if is_other_disease else words(name)


def is_empty(rows: pd.DataFrame, run: Run, lacking: str = "such results", **wanted: Any) -> bool:
    """Whether there are no rows to show. If so, the reader is told why."""
    if len(rows):
        return False
    reason, scores = f"this run has no {lacking}", run.scores
    for column in ("protocol", "task", "model"):
        scores = select(scores, **{column: wanted.get(column)})
        if scores.empty:
            reason = _why_not(run, column, np.atleast_1d(wanted[column]).tolist())
            break
    notice(f"Nothing to show here: {reason}.")
    return True


def _why_not(run: Run, column: str, names: list[str]) -> str:
    if column == "task":
        data = run.info["data"]
        return f"the task does not apply to the {len(data['classes'])} classes of {data['name']}"
    asked = run.info["parameters"][f"{column}s"]
    if "all" not in asked and not set(asked) & set(names):
        return f"the parameter {column}s asks only for {', '.join(asked)}"
    if column == "protocol" and set(names) <= set(run.paper.external_protocols):
        return "there is no external_dataset"
    return f"{' and '.join(filter(None, names[:3]))} did not run"
