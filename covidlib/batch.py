"""Doing a grid's runs, here or on a cluster, and gathering their scores."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from covidlib.data.listing import list_images
from covidlib.errors import InputError
from covidlib.files import PACKAGE, replacing
from covidlib.fingerprint import fingerprint
from covidlib.grids import PATH_PARAMETERS, Job
from covidlib.results import RESULT_FILES, read_table, write_table
from covidlib.runner import one_core_each, run_notebook


def run_grid(
    jobs: list[Job], out: Path, scheduler: str | None = None, at_a_time: int | None = None
) -> int:
    """Do the runs that `out` lacks, gather all scores, and return the number of failures."""
    out = out.absolute()
    faults = {job.name: "" for job in jobs if _is_done(job, out)}
    pending = [job for job in jobs if job.name not in faults]
    print(f"{len(pending)} of {len(jobs)} runs to do.", flush=True)
    if scheduler and pending:
        finished = _on_cluster(pending, out, scheduler)
    elif at_a_time:
        finished = one_core_each(lambda job: (job, run_job(job, out)), pending, at_a_time)
    else:
        finished = ((job, run_job(job, out, quiet=False)) for job in pending)
    try:
        for job, fault in finished:
            faults[job.name] = fault
            print(f"{job.name}: {'failed: ' + fault if fault else 'done'}", flush=True)
    finally:
        _gather(jobs, faults, out)
    return sum(map(bool, faults.values()))


def run_job(job: Job, out: Path, quiet: bool = True) -> str:
    """Run one job, and return what went wrong, if anything."""
    try:
        inputs = _inputs(job)
        (out / job.name / "inputs.sha256").unlink(missing_ok=True)
        run_notebook(job.paper, job.parameters, out / job.name, quiet)
        with replacing(out / job.name / "inputs.sha256") as scratch:
            scratch.write_text(inputs)
    except (InputError, OSError) as error:
        return str(error)
    return ""


def _on_cluster(jobs: list[Job], out: Path, address: str) -> Iterator[tuple[Job, str]]:
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. In the clone, run: pip install ".[dask]"')
    from distributed import Client, as_completed

    with Client(address, timeout=15) as client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", flush=True)
        futures = {client.submit(run_job, job, out, pure=False): job for job in jobs}
        for future in as_completed(futures):  # Dask gives a dead worker's run to another
            job = futures[future]
            fault = future.result() if future.status == "finished" else repr(future.exception())
            if not fault and not _is_done(job, out):
                fault = (
                    "the worker has other files or code. All must share them, at the same paths."
                )
            yield job, fault


def _inputs(job: Job) -> str:
    """A hash of the code and the user's files, so that a finished run is redone if they change."""
    files: list[Any] = [job.paper.notebook, *sorted(PACKAGE.rglob("*.py"))]
    for name in PATH_PARAMETERS:
        if (path := Path(job.parameters.get(name) or "")).is_absolute() and path.exists():
            own = sorted(path.iterdir()) if name == "weights_dir" else list_images(path).to_numpy()
            files.append(own)
    return fingerprint(files)


def _is_done(job: Job, out: Path) -> bool:
    try:
        whole = all((out / job.name / name).is_file() for name in RESULT_FILES)
        return whole and (out / job.name / "inputs.sha256").read_text() == _inputs(job)
    except (InputError, OSError):
        return False


def _gather(jobs: list[Job], faults: dict[str, str], out: Path) -> None:
    runs, scores = [], []
    for job in jobs:
        values = {name: str(value) for name, value in job.parameters.items() if name != "seed"}
        trained_on = values.pop("dataset", job.paper.defaults()["dataset"])
        about = {"run": job.name, "paper": job.paper.name, "trained_on": trained_on} | values
        status = "not run" if job.name not in faults else "failed" if faults[job.name] else "done"
        runs.append(about | {"status": status, "error": faults.get(job.name, "")})
        if status == "done":
            table = read_table(out / job.name / "scores.csv")
            scores.append(pd.DataFrame(about, table.index).join(table))
    gathered = pd.concat(scores) if scores else pd.DataFrame(columns=["run"])
    for name, table in {"runs.csv": pd.DataFrame(runs), "scores.csv": gathered}.items():
        with replacing(out / name) as scratch:
            write_table(table, scratch)
