"""Running a paper's notebook with papermill, strictly."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar

import nbformat
import papermill
from traitlets.config import Config

from covidlib.errors import InputError
from covidlib.files import copy_together
from covidlib.papers import Paper
from covidlib.results import RESULT_FILES
from covidlib.settings import check_parameters

T = TypeVar("T")
R = TypeVar("R")
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
THREAD_VARIABLES += ["OPENCV_FOR_THREADS_NUM"]
PROGRESS_BAR = re.compile(r"\r[^\r\n]*|\n?\x1b\[A")


def check_run(paper: Paper, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The given parameters with their proper types, or an error before any work."""
    if "output_dir" in parameters:
        raise InputError("output_dir is set by the command. Use --out instead.")
    settings = check_parameters(paper, parameters)
    return {name: getattr(settings, name) for name in parameters}


def run_notebook(
    paper: Paper, parameters: Mapping[str, Any], folder: Path, quiet: bool = False
) -> None:
    """Execute into `folder`. A failure leaves an earlier run's files as they were."""
    parameters = check_run(paper, parameters)
    folder.mkdir(parents=True, exist_ok=True)
    failed = folder / "failed.ipynb"
    with tempfile.TemporaryDirectory(prefix="covidlib-", ignore_cleanup_errors=True) as scratch:
        executed = Path(scratch, f"{paper.name}.ipynb")
        execute = partial(
            papermill.execute_notebook,
            nbformat.read(paper.notebook, 4),
            executed,
            parameters | {"output_dir": scratch},
            progress_bar=not quiet and {"desc": paper.name, "ncols": 90},
            stderr_file=None if quiet else sys.stderr,
            request_save_on_cell_execute=False,
            # The kernel would log the interrupt that shuts it down as an error.
            extra_arguments=["--log-level=CRITICAL"],
            config=_private_sockets(Path(scratch)),
        )
        try:
            # On the main thread papermill would take Ctrl-C for itself and report a dead kernel.
            with ThreadPool(1) as thread:
                notebook = thread.apply(execute)
        except RuntimeError as error:  # how nbclient reports a kernel that died or never started
            cause = f"its kernel failed ({error}), most likely for lack of memory"
            raise InputError(f"{paper.name}: {cause}.") from None
        except papermill.PapermillExecutionError as error:
            shutil.copyfile(executed, failed)
            cause = (
                error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
            )
            raise InputError(f"{cause}\n{paper.name} failed; its notebook is {failed}") from None
        nbformat.write(_tidied(notebook), executed)
        copy_together({Path(scratch, n): folder / n for n in [executed.name, *RESULT_FILES]})
    failed.unlink(missing_ok=True)


def one_core_each(function: Callable[[T], R], runs: Sequence[T], jobs: int) -> Iterator[R]:
    """Do `jobs` runs at a time, and yield as they finish. Their kernels get one thread each."""
    before = os.environ.copy()
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    try:
        with ThreadPool(jobs) as pool:
            yield from pool.imap_unordered(function, runs)
    finally:
        os.environ.clear()
        os.environ.update(before)


def _private_sockets(folder: Path) -> Config:
    """Unix sockets where there are any. Kernels that start together can race for a TCP port."""
    sockets = {"transport": "ipc", "ip": str(folder / "kernel")}
    return Config({"KernelManager": sockets if os.name == "posix" else {}})


def _tidied(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Without the times, scratch paths and progress bars that running leaves behind."""
    del notebook.metadata["papermill"]
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
            cell.source = re.sub(r"(?m)^output_dir = .*\n?", "", cell.source)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
    return notebook


def _is_progress(output: nbformat.NotebookNode) -> bool:
    return output.get("name") == "stderr" and not PROGRESS_BAR.sub("", output.text).strip()
