"""Figures that set results side by side, within a run or across runs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from covidlib._core.progress import notice
from covidlib.evaluation.occlusion import CELLS
from covidlib.report.style import colour, figure, words
from covidlib.report.verdicts import legend, marks
from covidlib.results import Run, select


def intervals(
    rows: pd.DataFrame,
    measure: str,
    alt: str,
    chance: float | Mapping[str, float] | None = None,
    columns: int = 2,
) -> None:
    """Scores with their intervals: a line for each `name`, a colour for each `protocol`.

    With a `panel` column, there is a plot for each of its values, and `chance` may differ.
    """
    if rows.empty:
        return
    panels = rows.groupby(rows.get("panel", pd.Series("", rows.index)), sort=False)
    names, protocols = (list(rows[column].unique()) for column in ("name", "protocol"))
    shape = math.ceil(len(panels) / columns), min(columns, len(panels))
    size = 7.5, 1.1 + shape[0] * (0.45 + 0.34 * len(names))
    with figure(alt, *shape, size, squeeze=False, sharex=True, sharey=True) as axes:
        entries: dict[str, Any] = {}
        for axis, (title, panel) in zip(axes.flat, panels, strict=False):
            for protocol, own in panel.groupby("protocol", sort=False):
                shared = panel.groupby("name")["protocol"].transform("nunique")[own.index] > 1
                places = own["name"].map(names.index) + shared * (
                    0.16 if protocols.index(protocol) else -0.16
                )
                axis.hlines(places, own["low"], own["high"], color=colour(protocol), lw=2)
                dots = axis.plot(own["value"], places, "o", color=colour(protocol), ms=5)
                entries[words(protocol)] = dots[0]
            level = chance.get(title) if isinstance(chance, Mapping) else chance
            if level is not None:
                entries["chance"] = axis.axvline(level, color="#666666", ls=":", lw=1.2)
            axis.set_title(f"{title}{marks(' '.join(panel['stand_in'])) if title else ''}")
            if measure != "AUC":
                axis.xaxis.set_major_formatter(PercentFormatter(1, 0))
            axis.grid(axis="y", color="#EEEEEE")
        for axis in axes[-1]:
            axis.set_xlabel(measure)
        signs = rows.groupby("name")["stand_in"].agg(" ".join).map(marks)
        labels = names if "panel" in rows else [name + signs[name] for name in names]
        axes[0, 0].set(yticks=range(len(names)), yticklabels=labels, ylim=(len(names) - 0.5, -0.5))
        place = {"loc": "outside lower center", "ncols": 4}
        axis.figure.legend(
            entries.values(), entries, title=legend(rows["stand_in"]) or None, **place
        )


def models(run: Run, names: Sequence[str], protocols: Sequence[str], **wanted: Any) -> None:
    """Some models' balanced accuracy under some protocols."""
    rows = select(run.scores, metric="balanced_accuracy", protocol=list(protocols), **wanted)
    rows = pd.DataFrame({"model": list(names)}).merge(rows)
    rows = rows.sort_values("protocol", key=lambda p: p.map(protocols.index), kind="stable")
    alt = f"Balanced accuracy of {', '.join(names)}, under {' and '.join(map(words, protocols))}."
    chance = 1 / len(run.info["data"]["classes"])
    intervals(rows.assign(name=rows["model"]), "balanced accuracy", alt, chance)


def occlusion(*runs: Run) -> None:
    """Each class's mean occlusion map under the outline of its mean lungs, a row for each run."""
    tables = [r.measurements[r.measurements["name"].str.fullmatch(r"\w+_\d_\d")] for r in runs]
    tables = [table for table in tables if len(table)]
    if not tables:
        notice("Nothing to show here: occlusion maps need the protocol occlusion and lung masks.")
        return
    shape = len(tables), max(table["model"].nunique() for table in tables)
    alt = "Mean occlusion maps of each class, with the outline of the mean lung mask."
    with figure(alt, *shape, (1 + 2 * shape[1], 0.5 + 2.2 * shape[0]), squeeze=False) as axes:
        for row, table in zip(axes, tables, strict=True):
            reach = table["value"][table["name"].str.startswith("effect")].abs().max()
            for axis in row:
                axis.set_axis_off()
            for axis, (model, cells) in zip(row, table.groupby("model"), strict=False):
                effect, lungs = cells["value"].to_numpy().reshape(2, CELLS, CELLS)
                shown = axis.imshow(effect, cmap="PuOr_r", vmin=-reach, vmax=reach)
                axis.contour(lungs, [0.4], colors="black", linewidths=1)
                dataset = cells["dataset"].iloc[0] + marks(cells["stand_in"].iloc[0])
                axis.set_title(f"{model.partition(' on ')[2]}\n{dataset}", size=8.5)
            axis.figure.colorbar(shown, ax=row, shrink=0.8, label="fall in log-odds")
        axis.figure.supxlabel(legend(pd.concat(tables)["stand_in"]), size="medium")
