"""Doing a grid's runs, and gathering their scores."""

from pathlib import Path

import pandas as pd

from covidlib._core.outputs import check_replaceable, discard, writing
from covidlib.batches import Batch
from covidlib.cli.jobs import Job, do_jobs
from covidlib.papers.settings import own_path
from covidlib.report.batch import as_picture, as_text
from covidlib.results import read_table, write_table

GATHERED = ("runs.csv", "scores.csv", "summary.csv", "summary.png")


def run_grid(
    jobs: list[Job], out: Path, scheduler: str | None = None, at_a_time: int | None = None
) -> int:
    """Do the runs that `out` lacks, gather all scores, and return the number of failures."""
    check_replaceable(out, GATHERED, "grid")
    faults = {}
    try:
        for job, fault in do_jobs(jobs, out, scheduler, at_a_time):
            faults[job.name] = fault
            lines = [f"failed: {fault}"] if fault else ["done", *job.notes(out)]
            print(f"{job.name}:", "\n  ".join(lines), flush=True)
    finally:
        batch = _gathered(jobs, faults, out)
        _save(batch, out)
    if len(batch.summary):
        print(f"\n{as_text(batch)}\n")
    return sum(map(bool, faults.values()))


def _gathered(jobs: list[Job], faults: dict[str, str], out: Path) -> Batch:
    runs, scores = [], []
    for job in jobs:
        values = {name: str(value) for name, value in job.shown.items() if name != "seed"}
        trained_on = values.pop("dataset", job.paper.defaults()["dataset"])
        about = {"run": job.name, "paper": job.paper.name, "trained_on": trained_on} | values
        status = "not run" if job.name not in faults else "failed" if faults[job.name] else "done"
        error = _without_folders(faults.get(job.name, ""), job, out)
        runs.append(about | {"status": status, "error": error})
        if status == "done":
            table = _with_the_grids_names(read_table(out / job.name / "scores.csv"), job)
            scores.append(pd.DataFrame(about, table.index).join(table))
    gathered = pd.concat(scores, ignore_index=True) if scores else pd.DataFrame(columns=["run"])
    return Batch(pd.DataFrame(runs), gathered)


def _save(batch: Batch, out: Path) -> None:
    with writing(out, "grid") as draft:  # first, so that no fault in the summary can lose them
        write_table(batch.runs, draft / "runs.csv")
        write_table(batch.scores, draft / "scores.csv")
    with writing(out, "grid") as draft:
        write_table(batch.summary, draft / "summary.csv")
        if len(batch.summary):
            (draft / "summary.png").write_bytes(as_picture(batch).content)
    if batch.summary.empty:
        discard(out / "summary.png", "grid")


def _with_the_grids_names(scores: pd.DataFrame, job: Job) -> pd.DataFrame:
    """A run knows only its own files' names, which another dataset of the grid may have too."""
    is_external = scores["protocol"].isin(job.paper.external_protocols)
    for name, rows in {"dataset": ~is_external, "external_dataset": is_external}.items():
        if own_path(name, job.parameters.get(name)):
            scores.loc[rows, "dataset"] = job.shown[name]
    return scores


def _without_folders(message: str, job: Job, out: Path) -> str:
    paths = [own_path(name, value) for name, value in job.parameters.items()]
    folders = {out.absolute(), *(path.parent for path in paths if path)}
    for folder in sorted(map(str, folders), key=len, reverse=True):
        message = message.replace(f"{folder}/", "")
    return message
