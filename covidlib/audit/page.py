"""An audit's files."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from PIL import Image

from covidlib._core.outputs import check_replaceable, discard, writing
from covidlib.audit.checks import FOLDS, Audit
from covidlib.audit.curves import curves
from covidlib.audit.findings import caveats, findings
from covidlib.audit.predictions import AS_GIVEN, Scored
from covidlib.data.facts import FACTS
from covidlib.data.images import resized
from covidlib.evaluation.scoring import USUAL, own_task
from covidlib.report.pictures import FEWEST_AVERAGED, class_means
from covidlib.report.style import as_address, as_html, words
from covidlib.report.tables import class_counts, interval, signed
from covidlib.results import select, write_table

COPIES_SHOWN = 200
FILES = ["report.html", "scores.csv", "duplicates.csv"]
FILES_OF_PREDICTIONS = ["crossings.csv", "unmatched.csv"]


def check_folder(folder: Path, with_predictions: bool = False) -> None:
    """Refuse, before any work, a folder in which an audit would replace somebody else's files."""
    check_replaceable(folder, FILES + (FILES_OF_PREDICTIONS if with_predictions else []), "audit")
    folder.mkdir(parents=True, exist_ok=True)


def write_report(found: Audit, folder: Path, show_images: bool = False) -> Path:
    """Write ``report.html`` and its tables, and return the report's path."""
    data, copies = (
        found.data,
        found.copies.filter(["set", "file", "label", "split", "exact", "crosses"]),
    )
    shown = found.copies.head(COPIES_SHOWN)
    means = class_means(data, data.thumbnails)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("covidlib.audit", "."), autoescape=True
    )
    text = templates.get_template("report.html").render(
        found=found,
        findings=findings(found),
        caveats=caveats(found),
        given=_of_predictions(found.predictions, str(found.positive))
        if found.predictions
        else None,
        data=data,
        folds=FOLDS,
        chance=100 / len(data.classes),
        has_splits="split" in data.table and (data.table["split"] != "").any(),
        has_patients=(data.table["patient"] != "").any(),
        floors=as_html(_floors(found)),
        counts=as_html(class_counts(data)),
        formats=as_html(_formats(data.table)),
        n_sets=found.copies["set"].nunique(),
        n_exact=int(found.copies["exact"].sum()),
        copies=as_html(_yes_no(copies.head(COPIES_SHOWN))),
        n_shown=len(shown),
        pictures=[(row, _embedded(row.path)) for row in shown.itertuples() if show_images],
        means={title: _embedded(mean) for title, mean in means.items()},
        fewest=FEWEST_AVERAGED,
    )
    tables = {"scores.csv": found.scores, "duplicates.csv": copies}
    if scored := found.predictions:
        scores = pd.concat([found.scores.assign(by="", stratum=""), scored.scores])
        tables["scores.csv"] = scores.astype({"images": "Int64"}) if "images" in scores else scores
        tables |= {"crossings.csv": _crossings(scored), "unmatched.csv": _unmatched(scored)}
    with writing(folder, "audit") as draft:
        for name, table in tables.items():
            write_table(table, draft / name)
        (draft / "report.html").write_text(text, encoding="utf-8")
    for name in set(FILES_OF_PREDICTIONS) - set(tables):
        discard(folder / name, "audit")
    return folder / "report.html"


def _wide(scores: pd.DataFrame, names: list[str], metrics: Sequence[str]) -> pd.DataFrame:
    rows = select(scores, metric=list(metrics))
    rows = rows.assign(text=[interval(row) for row in rows.assign(stand_in="").itertuples()])
    table = rows.pivot_table("text", names, "metric", "first", sort=False).filter(metrics)
    return table.rename(columns=words).rename_axis(columns=None).reset_index()


def _floors(found: Audit) -> pd.DataFrame:
    rows = select(found.scores, task=own_task(len(found.data.classes)))
    table = _wide(rows, ["model"], ["accuracy", "balanced_accuracy", "auc"])
    p_values = found.p_values.map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}")
    return table.assign(p=table["model"].map(p_values)).rename(columns={"model": "floor"})


def _of_predictions(scored: Scored, positive: str) -> dict[str, Any]:
    overall = select(scored.scores, by="")
    tasks = {"covid_vs_rest": f"{positive} against the rest"}
    overall = overall.assign(
        scored=overall["protocol"].map(words), task=overall["task"].replace(tasks).map(words)
    )
    strata = select(scored.scores, by=FACTS)
    crossings, unmatched = _crossings(scored), _unmatched(scored)
    return {
        "name": scored.given.name,
        "n_images": len(scored.images),
        "scores": as_html(_wide(overall, ["scored", "task"], USUAL)),
        "differences": _if_any(_differences(scored)),
        "strata": len(strata) and as_html(_strata(strata)),
        "calibration": {r.metric: r for r in scored.overall(protocol=AS_GIVEN).itertuples()},
        "curves": [(as_address(png), alt) for png, alt in curves(scored, positive)],
        "crossings": _if_any(crossings.head(COPIES_SHOWN)),
        "unmatched": _if_any(unmatched.head(COPIES_SHOWN)),
    }


def _if_any(table: pd.DataFrame) -> str:
    return as_html(table) if len(table) else ""


def _strata(scores: pd.DataFrame) -> pd.DataFrame:
    table = _wide(scores.astype({"images": int}), ["by", "stratum", "images"], USUAL[1:])
    return table.rename(columns={"stratum": "value"})


def _differences(scored: Scored) -> pd.DataFrame:
    lines: dict[str, dict[str, str]] = {}
    for row in scored.scores[scored.scores["metric"].str.contains("_minus_")].itertuples():
        metric, _, floor = row.metric.partition("_minus_")
        line = lines.setdefault(floor, {"less the floor": floor})
        line[words(metric)] = signed(row.value, row.low, row.high, "", metric=metric)
    return pd.DataFrame(lines.values())


def _crossings(scored: Scored) -> pd.DataFrame:
    rows = scored.images[scored.images["crosses"] != ""]
    return rows[["file", "patient", "fold", "crosses"]].rename(columns={"crosses": "by"})


def _unmatched(scored: Scored) -> pd.DataFrame:
    lines = [(name, "not in the dataset") for name in scored.given.unknown]
    lines += [(name, "no prediction") for name in scored.given.missing]
    return pd.DataFrame(lines, columns=["file", "fault"])


def _formats(table: pd.DataFrame) -> pd.DataFrame:
    summary = table.groupby(["label", "format", "channels"]).agg(
        images=("file", "size"),
        width=("width", "median"),
        height=("height", "median"),
        bytes=("bytes", "median"),
    )
    names = {"label": "class"} | {name: f"median {name}" for name in ("width", "height", "bytes")}
    return summary.astype(int).reset_index().rename(columns=names)


def _yes_no(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{c: np.where(table[c], "yes", "no") for c in ("exact", "crosses")})


def _embedded(image: Path | np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(resized(image, 160)).save(content, "PNG")
    return as_address(content.getvalue())
