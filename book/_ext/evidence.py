"""Tables and figures that set the papers, or the datasets, side by side."""

import numpy as np
import pandas as pd

from book._ext.headlines import claim, headline_scores, ladders
from book._ext.sources import Sources
from covidlib.evaluation import Folds, Protocol, evaluate
from covidlib.evaluation.floors import fact_floor
from covidlib.evaluation.metrics import all_metrics, paired_difference
from covidlib.evaluation.scoring import own_task
from covidlib.papers import load_paper
from covidlib.report import contrasts
from covidlib.report.figures import RUNGS
from covidlib.report.style import as_html, words
from covidlib.report.tables import interval, signed
from covidlib.report.verdicts import closeness, legend, marks
from covidlib.results import Run, select

PERCENT = "in percent, with 95% intervals."
MIXED = "AUC from 0 to 1, other scores in percent, with 95% intervals."


def _title(run: Run) -> str:
    return run.paper.title


def _legend(runs: list[Run]) -> str:
    return legend(pd.concat(headline_scores(run) for run in runs)["stand_in"])


def over_all_classes(run: Run, table: pd.DataFrame, **wanted: str | list[str]) -> pd.DataFrame:
    task = own_task(len(run.info["data"]["classes"]))
    return select(table, protocol="leak_free", task=task, **wanted)


def five_ladders(sources: Sources) -> None:
    ladders(sources.papers())


def headlines(sources: Sources) -> str:
    """Each paper's headline accuracy, reported and under our three protocols."""
    lines = []
    for run in sources.papers():
        theirs, ours = claim(run), headline_scores(run)
        unknown = "" if run.info["data"]["patients_known"] else "; patient overlap unknown"
        lines.append(
            {"paper": _title(run), "reported": f"{100 * theirs['reported']:.4g}"}
            | {words(protocol): interval(ours.loc[protocol]) for protocol in RUNGS}
            | {"seeds": ours["seeds"]["as_published"]}
            | {"rerun on": closeness(theirs["stand_in"]) + unknown}
        )
    return as_html(pd.DataFrame(lines), f"Accuracy {PERCENT} {_legend(sources.papers())}")


def home_and_away(sources: Sources) -> None:
    rows = pd.concat(
        headline_scores(run, "auc").loc[["leak_free", "external"]].assign(name=_title(run))
        for run in sources.papers()
    )
    alt = "Each paper's AUC, leak-free on its own data and frozen on another source."
    contrasts.intervals(rows.reset_index(drop=True), "AUC", alt, chance=0.5)


def view_floor(run: Run) -> pd.Series:
    """The AUC of a model that is told only the view, inside the run's own external images."""
    images = select(run.predictions, protocol="external").drop_duplicates("file")
    labels = np.where(images["label"] == run.info["positive"], "case", "control")
    views, groups = images[["view"]].to_numpy(str), images["group"].to_numpy()
    model, protocol = fact_floor(), Protocol("inside", Folds(5))
    rows = evaluate({"view": model}, views, labels, groups, protocol)["view"].predictions
    scores = all_metrics(rows.assign(group=groups[rows["row"]]), "case").assign(stand_in="")
    return select(scores, metric="auc").iloc[0]


def external(sources: Sources) -> str:
    """The five frozen models, and how much the view alone gives on the same images."""
    lines = []
    for run in sources.papers():
        tested = select(run.predictions, protocol="external").drop_duplicates("file")
        line = {
            "paper": _title(run),
            "tested on": f"{len(tested):,} of {tested['dataset'].iloc[0]}",
        }
        for metric in ("sensitivity", "specificity", "auc"):
            line[words(metric)] = interval(headline_scores(run, metric).loc["external"])
        if run.paper.modality == "xray":
            line["view-only floor's AUC"] = interval(view_floor(run))
        lines.append(line)
    return as_html(pd.DataFrame(lines), f"{MIXED} {_legend(sources.papers())}")


def external_strata(sources: Sources) -> str:
    """The X-ray models' AUC within each view and origin, and against each kind of control."""
    tables = []
    for run in sources.papers():
        headline = run.paper.headline
        rows = select(run.strata, model=headline.model, task=headline.task, metric="auc")
        rows = select(rows, protocol="external")
        tables.append(rows.assign(paper=_title(run), text=[interval(r) for r in rows.itertuples()]))
    rows = pd.concat(tables).replace({"by": {"kind": "controls with"}})
    rows = rows.assign(stratum=rows["by"] + " " + rows["stratum"].map(words))
    table = rows.pivot_table("text", "stratum", "paper", "first", sort=False).sort_index()
    note = "External AUC, with 95% intervals. Origins with only one class have none."
    note += f" {legend(rows['stand_in'])}"
    return as_html(table.rename_axis(columns=None).reset_index(), note)


def _masked(sources: Sources) -> pd.DataFrame:
    models = pd.DataFrame({"model": load_paper("shortcuts").models})
    rows = (
        over_all_classes(r, r.scores, metric="balanced_accuracy") for r in sources.grid("lungs")
    )
    return pd.concat(map(models.merge, rows), ignore_index=True)


def lungs(sources: Sources) -> None:
    rows = _masked(sources)
    chance = {
        r.info["data"]["name"]: 1 / len(r.info["data"]["classes"]) for r in sources.grid("lungs")
    }
    alt = "The baseline's balanced accuracy with and without the lungs, on four datasets."
    named = rows.assign(name=rows["model"], panel=rows["dataset"])
    contrasts.intervals(named, "balanced accuracy", alt, chance)


def lungs_table(sources: Sources) -> str:
    rows = _masked(sources)
    rows = rows.assign(text=[interval(row) for row in rows.itertuples()])
    table = rows.pivot_table("text", "model", "dataset", "first", sort=False)
    note = f"Leak-free balanced accuracy over all classes, {PERCENT} {legend(rows['stand_in'])}"
    note += " The two radiography sets have no patient ids: patient overlap unknown."
    return as_html(table.rename_axis(columns=None).reset_index(), note)


def occlusion(sources: Sources) -> None:
    contrasts.occlusion(*sources.grid("lungs"))


def occlusion_table(sources: Sources) -> str:
    rows = pd.concat(
        select(r.measurements, dataset=r.info["data"]["name"]) for r in sources.grid("lungs")
    )
    rows = rows.assign(
        dataset=rows["dataset"] + rows["stand_in"].map(marks),
        **{"class": rows["model"].str.removeprefix("Baseline on ")},
    )
    shares = ["effect_in_lungs", "lung_area"]
    table = select(rows, name=["images", *shares]).pivot_table(
        "value", ["dataset", "class"], "name", sort=False
    )
    table = (table * [100 if name in shares else 1 for name in table]).round().astype(int)
    note = f"Percent of the absolute effect, and of the picture. {legend(rows['stand_in'])}"
    return as_html(table.rename(columns=words).rename_axis(columns=None).reset_index(), note)


def equal_terms(sources: Sources, dataset: str) -> str:
    """The five methods beside the baseline and the floors, on one dataset's folds."""
    plain = sources.run(f"equal_terms/shortcuts/{dataset}")
    runs = [sources.run(f"equal_terms/{run.info['paper']}/{dataset}") for run in sources.papers()]
    entries = [(plain, "Baseline", "Baseline")]
    entries += [(run, run.paper.headline.model, _title(run)) for run in runs]
    entries += [(plain, floor, f"{floor} floor") for floor in ("metadata", "border")]
    baseline, lines = over_all_classes(plain, plain.predictions, model="Baseline"), []
    for run, model, name in entries:
        scores = over_all_classes(run, run.scores, model=model).set_index("metric", drop=False)
        line = {"method": name} | {
            words(m): interval(scores.loc[m]) for m in ("balanced_accuracy", "auc")
        }
        if model != "Baseline":
            own = over_all_classes(run, run.predictions, model=model)
            gain = paired_difference(own, baseline, "balanced_accuracy", run.info["positive"])
            line["less the baseline"] = signed(*gain, scores["stand_in"].iloc[0])
        if not name.endswith("floor"):
            line["core-minutes"] = f"{sum(run.info['seconds'].values()) / 60:.1f}"
        lines.append(line)
    order = ["method", "balanced accuracy", "less the baseline", "AUC", "core-minutes"]
    stand_ins = pd.concat(run.scores for run in runs)["stand_in"]
    note = f"Leak-free. {MIXED} The difference is paired, in points of balanced accuracy."
    return as_html(pd.DataFrame(lines)[order], f"{note} {legend(stand_ins)}")


def seeds(sources: Sources) -> str:
    """The headline accuracy under each seed."""
    lines = []
    for run in sources.papers():
        rows = headline_scores(run, each_seed=True)
        for protocol in ("as_published", "leak_free"):
            own = select(rows, protocol=protocol).sort_values("seed")
            values, signs = 100 * own["value"], marks(own["stand_in"].iloc[0])
            lines.append(
                {"paper": _title(run), "protocol": words(protocol)}
                | {"mean": f"{values.mean():.1f}{signs}"}
                | {"SD": f"{values.std():.2f}" if len(values) > 1 else ""}
                | {f"seed {n}": f"{v:.1f}{signs}" for n, v in zip(own["seed"], values, strict=True)}
            )
    return as_html(pd.DataFrame(lines), f"Accuracy in percent. {_legend(sources.papers())}")
