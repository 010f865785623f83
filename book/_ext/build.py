"""``covidlib book``."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from book._ext.chapters import is_stale
from book._ext.sources import Sources
from covidlib._core.errors import InputError
from covidlib.papers import load_paper, notebook_names

RUNS_VARIABLE = "COVIDLIB_BOOK_RUNS"  # how the Sphinx extension learns of --runs
JUPYTER_BOOK = """
from covidlib._core.startup import trim_overhead
trim_overhead()
from jupyter_book.cli.main import main
main()
"""


def build_book(runs: Path | None = None, out: Path | None = None) -> Path:
    """Render afresh, since an incremental build forgets warnings, and return the front page."""
    root = Path(__file__).parents[2]
    if runs and not any((runs / name / "run.json").exists() for name in notebook_names()):
        raise InputError(f"--runs: {runs} holds no run. Give the --out folder of `covidlib run`.")
    for name in notebook_names():
        executed = Sources(root, runs).files(name)[0]
        if executed.exists() and is_stale(load_paper(name), executed):
            print(f"Stale: the code of {name} has changed since its chapter was run.")
    out = (out or runs or root).absolute()
    for made in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(out / "_build" / made, ignore_errors=True)
    options = ["-W", "-n", "--keep-going", "-q", "--path-output", str(out)]
    environment = os.environ | {RUNS_VARIABLE: str(runs.absolute()) if runs else ""}
    command = [sys.executable, "-c", JUPYTER_BOOK, "build", str(root), *options]
    done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL)
    if done.returncode:
        raise InputError("The book did not build cleanly. Correct the warnings above.")
    return out / "_build" / "html" / "index.html"
