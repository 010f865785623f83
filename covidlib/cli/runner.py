"""Running a paper's notebook with papermill, strictly."""

import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
import papermill
from papermill.translators import translate_parameters

from covidlib._core.errors import InputError
from covidlib._core.outputs import discard, writing
from covidlib._core.progress import PASSING
from covidlib.cli.kernel import kernel_options
from covidlib.papers import Paper
from covidlib.papers.settings import check_parameters, check_paths, shareable
from covidlib.results import check_run_folder, result_files

FAILED = "failed.ipynb"
PROGRESS = re.compile(r"\r[^\r\n]*|The host .*")


def check_run(paper: Paper, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The given parameters with their proper types, or an error before any work."""
    if "output_dir" in parameters:
        raise InputError("output_dir is set by the command. Use --out instead.")
    settings = check_parameters(paper, parameters)
    check_paths(settings)
    return {name: getattr(settings, name) for name in parameters}


def run_notebook(
    paper: Paper, parameters: Mapping[str, Any], folder: Path, quiet: bool = False
) -> None:
    """Execute into `folder`. A failure leaves an earlier run's files as they were."""
    # All are passed, so that values saved in the notebook's own cell have no say.
    parameters, name = paper.defaults() | check_run(paper, parameters), f"{paper.name}.ipynb"
    check_run_folder(folder, name)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="covidlib-", ignore_cleanup_errors=True) as scratch:
        executed = Path(scratch, name)
        try:
            _execute(paper, parameters | {"output_dir": scratch}, executed, quiet)
        except RuntimeError as error:  # how nbclient reports a kernel that died or never started
            cause = f"its kernel failed ({error}), most likely for lack of memory"
            raise InputError(f"{paper.name}: {cause}.") from None
        except papermill.PapermillExecutionError as error:
            cause = (
                error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
            )
            with suppress(InputError), writing(folder, "run") as draft:  # unless that name is taken
                nbformat.write(_tidied(executed, parameters), draft / FAILED)
            raise InputError(
                f"{cause}\n{paper.name} failed; its notebook is {folder / FAILED}"
            ) from None
        with writing(folder, "run") as draft:
            nbformat.write(_tidied(executed, parameters), draft / name)
            for path in result_files(Path(scratch)):
                shutil.copyfile(path, draft / path.name)
    discard(folder / FAILED, "run")


def _execute(paper: Paper, parameters: dict[str, Any], executed: Path, quiet: bool) -> None:
    # On the main thread papermill would take Ctrl-C for itself and report a dead kernel.
    with kernel_options() as options, ThreadPool(1) as thread:
        options |= {
            "progress_bar": False,
            "stderr_file": None if quiet else sys.stderr,
            "request_save_on_cell_execute": False,
        }
        notebook = nbformat.read(paper.notebook, 4)
        thread.apply(papermill.execute_notebook, (notebook, executed, parameters), options)


def _tidied(executed: Path, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    """The notebook without the times, paths and progress bars that running leaves behind."""
    notebook = nbformat.read(executed, 4)
    del notebook.metadata["papermill"]
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
            cell.source = translate_parameters("python3", "python", shareable(parameters))
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_passing(output)]
    return notebook


def _is_passing(output: nbformat.NotebookNode) -> bool:
    if output.get("name") == "stderr":
        return not PROGRESS.sub("", output.text).strip()
    return PASSING in output.get("metadata", {})
