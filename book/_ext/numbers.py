"""Numbers for prose, read from result files so that none is ever typed."""

import shlex
from typing import Any

import pandas as pd

from covidlib.report.remedies import gain
from covidlib.report.seeds import over_seeds
from covidlib.report.tables import rounded
from covidlib.report.verdicts import compare, marks, reported
from covidlib.results import Run, select


def number(run: Run, role: str, query: str) -> str:
    """Answer a role such as ``{score}`DNN leak_free accuracy task=binary```."""
    terms = shlex.split(query)
    filters = dict(term.split("=") for term in terms if "=" in term)
    return ROLES[role](run, *(term for term in terms if "=" not in term), **filters)


def _one(run: Run, table: pd.DataFrame, **wanted: Any) -> Any:
    """The one wanted row. Where several remain, the paper's headline task and split decide."""
    rows = select(table, **wanted)
    usual = {"part": "test"} | run.paper.headline.model_dump(exclude={"model"})
    for column, value in usual.items():
        if value in set(rows.get(column, [])):
            rows = select(rows, **{column: value})
    if len(rows.filter(["model", "task", "split", "dataset"]).drop_duplicates()) != 1:
        raise LookupError(f"{len(rows)} results have {wanted}")
    return rows.iloc[0]


def _score(
    run: Run, model: str, protocol: str, metric: str, interval: bool = False, **filters: str
) -> str:
    table = run.strata if "stratum" in filters else run.scores
    row = _one(run, table, model=model, protocol=protocol, metric=metric, **filters)
    scale, digits, unit = (1, 2, "") if metric == "auc" else (100, 1, "%")
    value, low, high = (f"{scale * row[name]:.{digits}f}" for name in ("value", "low", "high"))
    return f"{value}{unit}{marks(row['stand_in'])}" + (f" ({low}–{high})" if interval else "")


def _interval(run: Run, *names: str, **filters: str) -> str:
    model, protocol, metric = names
    return _score(run, model, protocol, metric, True, **filters)


def _mean(run: Run, model: str, protocol: str, metric: str, **filters: str) -> str:
    """A score's mean over seeds, with their standard deviation if there are several."""
    row = _one(run, over_seeds(run), model=model, protocol=protocol, metric=metric, **filters)
    mean = f"{100 * row['value']:.1f}%{marks(row['stand_in'])}"
    if row["seeds"] == 1:
        return mean
    return f"{mean} (SD {100 * row['seed_sd']:.1f} over {row['seeds']} seeds)"


def _best(run: Run, model: str, protocol: str, metric: str, **filters: str) -> str:
    """A score under its luckiest seed."""
    best_first = run.every_seed.sort_values("value", ascending=False)
    row = _one(run, best_first, model=model, protocol=protocol, metric=metric, **filters)
    return f"{100 * row['value']:.1f}%{marks(row['stand_in'])}"


def _reported(run: Run, model: str, metric: str, **filters: str) -> str:
    row = _one(run, reported(run.paper.name), model=model, metric=metric, **filters)
    return row["printed"] if pd.isna(row["reported"]) else f"{100 * row['reported']:.4g}%"


def _measured(run: Run, model: str, name: str, of: str = "median", **filters: str) -> str:
    rows = select(run.measurements, model=model, name=name, **filters)
    value = rows["value"].agg(of)
    if rows.empty:
        raise LookupError(f"no measurement {name} of {model}")
    return rounded(value) + marks(rows["stand_in"].iloc[0])


def _difference(run: Run, one: str, other: str, protocol: str, metric: str, **filters: str) -> str:
    """One model's score less another's. `less_split` names the second one's split."""
    its_own = {"split": filters.pop("less_split")} if "less_split" in filters else {}
    wanted = {"protocol": protocol, "metric": metric} | filters
    rows = [
        _one(run, run.scores, model=one, **wanted),
        _one(run, run.scores, model=other, **wanted | its_own),
    ]
    names = ["dataset", "model", "task", "protocol", "split", "part"]
    first, second = (row[names].to_dict() for row in rows)
    return gain(run, first, second, metric, " points")


def _verdicts(run: Run, **filters: str) -> str:
    """How many reported numbers have the given verdict, closeness or table."""
    rows = select(compare(run), **filters)
    return f"{len(rows)}{marks(' '.join(rows['stand_in']))}"


ROLES: dict[str, Any] = {
    "score": _score,
    "interval": _interval,
    "mean": _mean,
    "best": _best,
    "reported": _reported,
    "measured": _measured,
    "difference": _difference,
    "verdicts": _verdicts,
}
