"""Tables about the study itself: its data, its runs and its speed."""

from html import escape

import pandas as pd

from book._ext.evidence import over_all_classes
from book._ext.reruns import side_by_side
from book._ext.scoreboard import scoreboard
from book._ext.sources import Sources
from book._ext.stored_readings import stored_readings
from covidlib.data.manifest import manifest
from covidlib.report.style import as_html, words
from covidlib.report.tables import interval
from covidlib.results import Run, select


def datasets(sources: Sources) -> str:
    blocks = []
    for name, entry in manifest().items():
        home = escape(entry.home)
        facts = {
            "Files": ", ".join(f"{count:,} {label}" for label, count in entry.classes.items()),
            "Makers": escape(entry.makers),
            "Home": f'<a href="{home}">{home}</a>' if home.startswith("https:") else home,
            "Terms": escape(entry.terms),
            "Here": escape(entry.against_paper),
        }
        lines = " <br>".join(f"<em>{kind}:</em> {fact}" for kind, fact in facts.items())
        blocks.append(f"<dt><code>{escape(name)}</code> {escape(entry.title)}</dt><dd>{lines}</dd>")
    return f'<dl class="datasets">{"".join(blocks)}</dl>'


def audits(sources: Sources) -> str:
    """What the floors make of each training set, on the baseline's leak-free folds."""
    lines = []
    for run in [sources.run("equal_terms/shortcuts/covid_ct"), *sources.grid("lungs")]:
        data = run.info["data"]
        images = over_all_classes(run, run.predictions, model="majority")
        patients = images["patient"].nunique() if data["patients_known"] else "unknown"
        floors = over_all_classes(
            run, run.scores, model=["metadata", "border"], metric="balanced_accuracy"
        )
        lines.append(
            {"dataset": data["name"], "images": len(images), "patients": patients}
            | {"groups": images["group"].nunique(), "chance": f"{100 / len(data['classes']):.1f}"}
            | {f"{row.model} floor": interval(row) for row in floors.itertuples()}
        )
    note = "Balanced accuracy in percent, over all classes, with 95% intervals. ‡ stand-in data."
    return as_html(pd.DataFrame(lines), note)


def _by_command(sources: Sources) -> dict[str, list[Run]]:
    alone = {name: [sources.run(name)] for name in sources.notebooks()}
    return alone | {f"grids/{name}.yaml": sources.grid(name) for name in sources.grid_names()}


def provenance(sources: Sources) -> str:
    """Each published run's commit, hardware and time."""
    lines, published = [], _by_command(Sources(sources.root))
    for command, runs in _by_command(sources).items():
        stages = pd.DataFrame(run.info["seconds"] for run in runs).sum()
        lines.append(
            {
                "covidlib run": command,
                "runs": len(runs),
                "commit": ", ".join({(run.info["commit"] or "")[:7]: 0 for run in runs}),
                "minutes": f"{stages.sum() / 60:.1f}",
                "costliest stage": f"{stages.idxmax()}, {stages.max() / stages.sum():.0%}",
            }
        )
        if sources.runs:
            points = pd.concat(map(side_by_side, runs, published[command], strict=True))["points"]
            lines[-1]["differ from the published"] = f"{(points != 0).sum():,} of {len(points):,}"
    for readings in stored_readings(sources.root / "results"):
        about = readings.about
        lines.append(
            {
                "covidlib run": f"grids/readings/{about['paper']}.yaml",
                "runs": about["runs"],
                "commit": about["commit"][:7],
                "minutes": f"{about['seconds'] / 60:.1f}",
            }
        )
    return as_html(pd.DataFrame(lines))


def environment(sources: Sources) -> str:
    """Every hardware fact, version and weight file that any published run recorded."""
    infos = [run.info for runs in _by_command(sources).values() for run in runs]
    facts = pd.DataFrame(
        info["hardware"]
        | info["versions"]
        | {f"{w['used']} (SHA-256)": w["sha256"][:12] for w in info["weights"].values()}
        for info in infos
    )
    lines = [(name, ", ".join(map(str, facts[name].dropna().unique()))) for name in facts]
    return as_html(pd.DataFrame(lines, columns=["", "in the published runs"]))


def benchmarks(sources: Sources) -> str:
    """What ``make benchmark`` last measured beside the peers."""
    table = pd.read_csv(sources.root / "benchmarks" / "results.csv")
    table["faster"] = (table["peer_seconds"] / table["our_seconds"]).map("{:.1f}×".format)
    for side in ("our", "peer"):
        table[f"{side} seconds"] = table[f"{side}_seconds"].map("{:.3g}".format)
    columns = ["stage", "work", "our seconds", "peer", "peer seconds", "faster", "agreement"]
    by_kind = table.groupby("processor")
    return "".join(as_html(rows[columns], f"On a processor with {kind}.") for kind, rows in by_kind)


def copies(sources: Sources) -> str:
    """What ``make benchmark`` last measured of the finder of copies."""
    table = pd.read_csv(sources.root / "benchmarks" / "copies.csv").round({"ms an image": 1})
    for column in table.filter(like="found"):
        table[column] = table[column].map("{:.0%}".format)
    return as_html(table)


def growth(sources: Sources) -> str:
    """What ``make benchmark`` last measured at two sizes."""
    table = pd.read_csv(sources.root / "benchmarks" / "growth.csv")
    shown = table[["stage"]].assign(
        images=[f"{n:,} → {10 * n:,}" for n in table["images"]],
        seconds=[f"{r.seconds:.2g} → {r.seconds_at_10x:.3g}" for r in table.itertuples()],
        growth=(table["seconds_at_10x"] / table["seconds"]).map("{:.0f}×".format),
        MB=[f"{r.megabytes:.0f} → {r.megabytes_at_10x:.0f}" for r in table.itertuples()],
    )
    return as_html(shown)


def commands(sources: Sources) -> str:
    """What ``make benchmark`` last measured of the commands for a reader's own files."""
    rows = pd.read_csv(sources.root / "benchmarks" / "commands.csv")
    shown = rows[["step"]].drop_duplicates()
    for size, own in rows.groupby("images"):
        shown[f"seconds for {size:,} images"] = [f"{seconds:.0f}" for seconds in own["seconds"]]
        shown[f"GB for {size:,}"] = [f"{megabytes / 1000:.1f}" for megabytes in own["megabytes"]]
    return as_html(shown)


def audit_power(sources: Sources) -> str:
    """How often the audit warned when ``make benchmark`` last simulated it."""
    rows = pd.read_csv(sources.root / "benchmarks" / "audit_power.csv")
    rows["images"] = rows["images"].map("{} images".format)
    rows["text"] = [
        f"{r.warned / r.trials:.1%} ({r.warned} of {r.trials})" for r in rows.itertuples()
    ]
    table = rows.pivot_table("text", "set", "images", "first", sort=False)
    note = "The share of trials in which a floor raised a Caution or an Alarm."
    return as_html(table.rename_axis(columns=None).reset_index(), note)


def reported_times(sources: Sources) -> str:
    """The times that the papers print, beside ours."""
    rows = pd.concat(map(scoreboard, sources.papers()))
    rows = select(rows, unit=["seconds", "minutes"]).query("ours != ''")
    rows = rows.assign(quantity=rows["metric"].map(words))
    note = "† stand-in weights, ‡ stand-in data. Ours are on one core."
    return as_html(rows[["paper", "model", "quantity", "printed", "ours"]], note)
