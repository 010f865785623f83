"""An audit's files."""

import base64
import io
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from PIL import Image

from covidlib._core.outputs import check_replaceable, writing
from covidlib.audit.checks import FOLDS, Audit
from covidlib.data.images import resized
from covidlib.evaluation.scoring import own_task
from covidlib.report.pictures import FEWEST_AVERAGED, class_means
from covidlib.report.style import as_html, words
from covidlib.report.tables import class_counts, interval
from covidlib.results import select, write_table

COPIES_SHOWN = 200


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder in which an audit would replace somebody else's files."""
    check_replaceable(folder, ["report.html", "scores.csv", "duplicates.csv"], "audit")
    folder.mkdir(parents=True, exist_ok=True)


def write_report(found: Audit, folder: Path, show_images: bool = False) -> Path:
    """Write ``report.html``, ``scores.csv`` and ``duplicates.csv``; return the first."""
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
    with writing(folder, "audit") as draft:
        write_table(found.scores, draft / "scores.csv")
        write_table(copies, draft / "duplicates.csv")
        (draft / "report.html").write_text(text, encoding="utf-8")
    return folder / "report.html"


def _floors(found: Audit) -> pd.DataFrame:
    metrics = ["accuracy", "balanced_accuracy", "auc"]
    rows = select(found.scores, metric=metrics, task=own_task(len(found.data.classes)))
    rows = rows.assign(text=[interval(row) for row in rows.assign(stand_in="").itertuples()])
    table = rows.pivot(index="model", columns="metric", values="text").filter(metrics)
    return table.rename(columns=words).rename_axis(index="floor", columns=None).reset_index()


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
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
