"""The ``covidlib`` command. Each command imports what it needs, so that ``--help`` is quick."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from covidlib.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    """Run papers' notebooks with papermill, each into DIR/<paper>/, or a grid of runs."""
    if arguments.jobs is not None and (arguments.jobs < 1 or arguments.scheduler):
        raise InputError("--jobs takes 1 or more, and cannot go with --scheduler.")
    given = ({"n_jobs": 1} if arguments.jobs else {}) | dict(arguments.parameter)
    is_grid = any(name.lower().endswith((".yaml", ".yml")) for name in arguments.papers)
    return (run_batch if is_grid else run_papers)(arguments, given)


def run_papers(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    from covidlib.files import book_root
    from covidlib.papers import Paper, load_papers
    from covidlib.publishing import check_publishable, publish, redraw_headline
    from covidlib.runner import check_run, one_core_each, run_notebook

    if arguments.scheduler:
        raise InputError("--scheduler runs a grid. Give a YAML file in place of the papers.")
    papers, jobs = load_papers(arguments.papers), arguments.jobs
    settings = {
        p.name: (p.published_with if arguments.as_published else {}) | given for p in papers
    }
    root = book_root() if arguments.publish else None
    for paper in papers:
        (check_publishable if root else check_run)(paper, settings[paper.name])

    def succeeds(paper: Paper) -> bool:
        folder = arguments.out / paper.name
        try:
            run_notebook(paper, settings[paper.name], folder, quiet=bool(jobs))
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return False
        if root:
            publish(paper, folder, root)
        print(f"{paper.name}: {folder}", flush=True)
        return True

    if jobs:
        print(f"Running {', '.join(settings)}, {jobs} at a time.", flush=True)
    outcomes = list(one_core_each(succeeds, papers, jobs) if jobs else map(succeeds, papers))
    if root and any(outcomes):
        redraw_headline(root)
    return int(not all(outcomes))


def run_batch(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    from covidlib.batch import run_grid
    from covidlib.files import book_root
    from covidlib.grids import read_grid
    from covidlib.publishing import check_grid_publishable, publish_grid

    if len(arguments.papers) > 1 or arguments.as_published:
        raise InputError("Give one grid alone, without papers or --as-published.")
    grid, out = Path(arguments.papers[0]), arguments.out
    if arguments.publish:
        check_grid_publishable(grid, given, book_root())
    jobs = read_grid(grid, given)
    failures = run_grid(jobs, out, arguments.scheduler, arguments.jobs)
    print(f"{len(jobs) - failures} done, {failures} failed. Scores: {out / 'scores.csv'}")
    if arguments.publish and not failures:
        publish_grid(out, book_root() / "results" / grid.stem)
    return int(failures > 0)


def audit(arguments: argparse.Namespace) -> int:
    """Check a dataset for duplicates, and for shortcuts that need no lungs."""
    from covidlib.audit import checks, write_report
    from covidlib.data import load_dataset

    arguments.out.mkdir(parents=True, exist_ok=True)
    data = load_dataset(arguments.data, folds=checks.FOLDS, strict=False)
    found = checks.audit(data, arguments.positive)
    print(found.verdict)
    print(f"The report: {write_report(found, arguments.out, arguments.show_images)}")
    return 0


def book(arguments: argparse.Namespace) -> int:
    """Render the book, from the published runs or from your own."""
    from covidlib.book.build import build_book

    print(f"The book: {build_book(arguments.runs, arguments.out)}")
    return 0


def data_list(arguments: argparse.Namespace) -> int:
    """List the named datasets, and how much of each is here."""
    from covidlib.data.manifest import manifest
    from covidlib.files import data_home

    print(f"Data folder: {data_home()}")
    for name, entry in manifest().items():
        present = sum(path.is_file() for path in entry.files()["path"])
        print(f"{name:20}{present:5} of {sum(entry.classes.values()):4} files  {entry.title}")
    return 0


def data_update(arguments: argparse.Namespace) -> int:
    from covidlib.data.download import fetch, import_files, lacking
    from covidlib.data.manifest import registries

    files = registries(arguments.datasets, arguments.sample)
    if arguments.action == "fetch":
        print(f"Downloaded {fetch(files)} files.")
    if arguments.action == "import":
        print(f"Imported {import_files(files, arguments.source)} files.")
    faulty = lacking(files)
    for name, rows in files.groupby("dataset", sort=False):
        paths = faulty["path"][faulty["dataset"] == name]
        damaged = [path for path in paths if path.exists()]
        print(f"{name}: {len(rows) - len(paths)} of {len(rows)} files are sound")
        print(*(f"  damaged: {path}\n" for path in damaged), sep="", end="")
    # An import is judged by what it found: few users hold all eight datasets.
    complete = len(faulty) < len(files) if arguments.action == "import" else faulty.empty
    if not complete:
        print("`covidlib data fetch` downloads what is missing or damaged.", file=sys.stderr)
    return int(not complete)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="covidlib", description="Rerun five COVID-19 imaging papers."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(group: Any, name: str, action: Any, about: str = "") -> argparse.ArgumentParser:
        about = about or action.__doc__
        added = group.add_parser(name, help=about, description=about, allow_abbrev=False)
        added.set_defaults(command=action)
        return added

    c = command(commands, "run", run)
    c.add_argument(
        "papers", nargs="+", metavar="PAPER", help="such as ozyurt2021; all; or a GRID.yaml"
    )
    c.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter",
    )
    c.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="default: runs")
    c.add_argument(
        "--as-published", action="store_true", help="start from the published runs' parameters"
    )
    c.add_argument("--publish", action="store_true", help="copy into book/chapters/ and results/")
    c.add_argument("--jobs", type=int, metavar="N", help="do N runs at a time, on one core each")
    c.add_argument("--scheduler", metavar="ADDRESS", help="run a grid on this Dask cluster")

    c = command(commands, "audit", audit)
    c.add_argument("data", metavar="DATA", help="a folder, a table or a dataset's name")
    c.add_argument("--out", type=Path, required=True, metavar="DIR")
    c.add_argument("--positive", metavar="CLASS", help="the class whose AUC is shown")
    c.add_argument("--show-images", action="store_true", help="picture the duplicates")

    c = command(commands, "book", book)
    c.add_argument("--runs", type=Path, metavar="DIR", help="a folder written by covidlib run")
    c.add_argument("--out", type=Path, metavar="DIR", help="render into DIR/_build/html")

    data = command(commands, "data", None, "Get and check the named datasets.")
    actions = data.add_subparsers(required=True, dest="action")
    command(actions, "list", data_list)
    for name, about in {
        "fetch": "Download what is missing. Run it again to resume.",
        "import": "Take files from a folder or zip, finding them by hash.",
        "verify": "Check every file's SHA-256.",
    }.items():
        c = command(actions, name, data_update, about)
        if name == "import":
            c.add_argument("source", type=Path, metavar="FOLDER_OR_ZIP")
        c.add_argument("datasets", nargs="*", metavar="DATASET", help="default: all")
        c.add_argument("--sample", action="store_true", help="only the quick profile's files")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        return arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Finished stages are cached; run it again to resume.", file=sys.stderr)
        return 130
