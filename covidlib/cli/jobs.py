"""The one driver of runs, here or on a cluster. It skips those that are finished."""

import functools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from covidlib._core.errors import InputError
from covidlib._core.files import PACKAGE, replacing, shipped
from covidlib._core.fingerprint import fingerprint
from covidlib._core.outputs import HIDDEN
from covidlib._core.user_code import source_of
from covidlib._core.versions import package_versions
from covidlib.cli.runner import run_notebook
from covidlib.papers import Paper
from covidlib.papers.cells import is_sealed
from covidlib.papers.settings import own_path
from covidlib.results import result_files

THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
THREAD_VARIABLES += ["OPENCV_FOR_THREADS_NUM"]
LIBRARY_FILES = (".py", ".pyi", ".yaml", ".csv", ".seal")


@dataclass(frozen=True)
class Job:
    """One run. `name` is its folder under ``--out``, and `shown` its parameters for a table."""

    name: str
    paper: Paper
    parameters: dict[str, Any]
    shown: dict[str, Any] = field(default_factory=dict)

    def notes(self, out: Path) -> list[str]:
        """What the finished run passed over or skipped."""
        return json.loads((out / self.name / "run.json").read_bytes())["notes"]


def do_jobs(
    jobs: list[Job], out: Path, scheduler: str | None = None, at_a_time: int | None = None
) -> Iterator[tuple[Job, str]]:
    """Yield each job as it is found or gets done, with what went wrong, if anything."""
    out = out.absolute()
    finished: list[Job] = []
    pending: list[Job] = []
    for job in jobs:
        # An edited notebook may use any file, so nothing shows that its old results still hold.
        (finished if is_sealed(job.paper) and _is_done(job, out) else pending).append(job)
    print(f"{len(pending)} of {len(jobs)} runs to do.", flush=True)
    yield from ((job, "") for job in finished)
    if scheduler and pending:
        yield from _on_cluster(pending, out, scheduler)
    elif at_a_time:
        yield from _on_one_core_each(pending, out, at_a_time)
    else:
        yield from ((job, run_job(job, out, quiet=False)) for job in pending)


def run_job(job: Job, out: Path, quiet: bool = True) -> str:
    """Run one job, and return what went wrong, if anything."""
    try:
        inputs = _inputs(job)
        run_notebook(job.paper, job.parameters, out / job.name, quiet)
        with replacing(_receipt(job, out)) as scratch:
            scratch.write_text(fingerprint(inputs, _outputs(job, out)))
    except (InputError, OSError) as error:
        return str(error)
    return ""


def _on_one_core_each(jobs: list[Job], out: Path, at_a_time: int) -> Iterator[tuple[Job, str]]:
    before = os.environ.copy()
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    try:
        with ThreadPool(at_a_time) as pool:
            yield from pool.imap_unordered(lambda job: (job, run_job(job, out)), jobs)
    finally:
        os.environ.clear()
        os.environ.update(before)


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
    """A hash of the code, the parameters and the user's files."""
    own_files: list[Any] = []
    for name, value in job.parameters.items():
        path = own_path(name, value)
        if name == "builder" and value:
            own_files.append(source_of(value, name))
        elif path and name == "weights_dir":
            own_files.append(sorted(path.expanduser().glob("*")))
        elif path:
            # Only a run on a user's own images pays for importing the decoders.
            from covidlib.data.listing import list_images

            listing = list_images(path.expanduser())
            own_files += [listing.table.to_numpy(), listing.id_space]
    return fingerprint(_installation(), job.paper.notebook, job.parameters, own_files)


@functools.cache
def _installation() -> str:
    library = sorted(path for path in PACKAGE.rglob("*") if path.suffix in LIBRARY_FILES)
    return fingerprint(library, shipped("data_manifest.yaml"), package_versions())


def _outputs(job: Job, out: Path) -> list[Path]:
    return [out / job.name / f"{job.paper.name}.ipynb", *result_files(out / job.name)]


def _receipt(job: Job, out: Path) -> Path:
    return out / job.name / HIDDEN / "finished"


def _is_done(job: Job, out: Path) -> bool:
    """Whether the folder holds, unchanged, what this job made of the same inputs."""
    try:
        return _receipt(job, out).read_text() == fingerprint(_inputs(job), _outputs(job, out))
    except InputError, OSError:
        return False
