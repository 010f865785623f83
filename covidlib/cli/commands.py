"""What each command does. Each imports what it needs, so that ``--help`` is quick."""

import argparse
import sys
from pathlib import Path
from typing import Any

from covidlib._core.errors import InputError

CLAIMED = ("accuracy", "sensitivity", "specificity", "precision", "f1")


def run(arguments: argparse.Namespace) -> int:
    """Run papers' notebooks with papermill, each into DIR/<paper>/, or a grid of runs."""
    from covidlib._core.yaml_files import is_yaml

    if arguments.jobs is not None and (arguments.jobs < 1 or arguments.scheduler):
        raise InputError("--jobs takes 1 or more, and cannot go with --scheduler.")
    given = ({"n_jobs": 1} if arguments.jobs else {}) | dict(arguments.parameter)
    is_grid = any(is_yaml(Path(name)) for name in arguments.papers)
    return (run_batch if is_grid else run_papers)(arguments, given)


def run_papers(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    from covidlib.cli import publishing
    from covidlib.cli.jobs import Job, do_jobs
    from covidlib.cli.runner import check_run
    from covidlib.papers import load_papers

    if arguments.scheduler:
        raise InputError("--scheduler runs a grid. Give a YAML file in place of the papers.")
    jobs, failures = [], 0
    root = publishing.book_root() if arguments.publish else None
    for paper in load_papers(arguments.papers):
        parameters = (paper.published_with if arguments.as_published else {}) | given
        jobs.append(Job(paper.name, paper, check_run(paper, parameters)))
        if root:
            publishing.check_publishable(paper, parameters)
    for job, fault in do_jobs(jobs, arguments.out, at_a_time=arguments.jobs):
        if fault:
            failures += 1
            print(f"error: {fault}", file=sys.stderr)
            continue
        folder = arguments.out / job.name
        if root:
            publishing.publish(job.paper, folder, root)
            publishing.book_module("headlines").redraw_headline(root)
        print(f"{job.name}: {folder}", *job.notes(arguments.out), sep="\n  ", flush=True)
    return int(failures > 0)


def run_batch(arguments: argparse.Namespace, given: dict[str, Any]) -> int:
    from covidlib.cli import publishing
    from covidlib.cli.batch import run_grid
    from covidlib.cli.grids import read_grid

    if len(arguments.papers) > 1 or arguments.as_published:
        raise InputError("Give one grid alone, without papers or --as-published.")
    grid, out = Path(arguments.papers[0]), arguments.out
    if arguments.publish:
        publishing.check_grid_publishable(grid, given, publishing.book_root())
    jobs = read_grid(grid, given)
    for job in jobs if arguments.publish else []:
        publishing.check_sealed(job.paper)
    failures = run_grid(jobs, out, arguments.scheduler, arguments.jobs)
    print(
        f"{len(jobs) - failures} done, {failures} failed. The summary and the scores are in {out}"
    )
    if arguments.publish and not failures:
        root = publishing.book_root()
        name = grid.resolve().relative_to((root / "grids").resolve()).with_suffix("")
        if name.parent.name == "readings":
            publishing.book_module("stored_readings").publish_readings(out, root / "results")
        else:
            publishing.publish_grid(out, root / "results" / name)
            publishing.book_module("headlines").redraw_headline(root)
    return int(failures > 0)


def audit(arguments: argparse.Namespace) -> int:
    """Check a dataset for copies and for shortcuts that need no lungs, and score predictions."""
    from covidlib.audit import checks, page
    from covidlib.audit.findings import caveats, findings, headline
    from covidlib.audit.predictions_file import read_table_of_predictions
    from covidlib.data import load_dataset

    page.check_folder(arguments.out, with_predictions=bool(arguments.predictions))
    if arguments.predictions:  # a file that is no table is refused before the images are read
        read_table_of_predictions(arguments.predictions)
    data = load_dataset(arguments.data, folds=checks.FOLDS, strict=False)
    found = checks.audit(data, arguments.positive, predictions=arguments.predictions)
    report = page.write_report(found, arguments.out, arguments.show_images)
    print(*findings(found), sep="\n")
    if found.predictions:
        print(f"The predictions, as given: {headline(found.predictions)}.")
    print(*caveats(found), f"The report: {report}", sep="\n")
    return 0


def claims(arguments: argparse.Namespace) -> int:
    """Check whether a manuscript's scores can come from one confusion matrix."""
    from covidlib.cli.claims import report
    from covidlib.evaluation.claims import Printed, fitting_matrices

    given = {name: text for name in CLAIMED if (text := getattr(arguments, name)) is not None}
    try:
        if not given:
            raise InputError(f"Give at least one score: --{', --'.join(CLAIMED)}.")
        scores = {name: Printed.read(text, name) for name, text in given.items()}
        fits = fitting_matrices(arguments.cases, arguments.controls, scores)
    except InputError as error:  # here 1 means that no matrix fits
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(*report(arguments.cases, arguments.controls, scores, fits), sep="\n")
    return 0 if fits.count else 1


def seal(arguments: argparse.Namespace) -> int:
    """Declare that a notebook's edited code is now its paper's pipeline, to be published."""
    from covidlib.papers import cells, load_papers

    for paper in load_papers(arguments.papers):
        cells.seal(paper)
        print(f"Sealed {paper.notebook}")
    return 0


def book(arguments: argparse.Namespace) -> int:
    """Render the book, from the published runs or from your own."""
    from covidlib.cli.publishing import book_module

    build_book = book_module("build").build_book
    print(f"The book: {build_book(arguments.runs, arguments.out)}")
    return 0


def data_list(arguments: argparse.Namespace) -> int:
    """List the named datasets, and how much of each is here."""
    from covidlib._core.files import data_home
    from covidlib.data.manifest import manifest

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
        for path in damaged:
            print(f"  damaged: {path}")
    # An import is judged by what it found: few users hold every dataset.
    complete = len(faulty) < len(files) if arguments.action == "import" else faulty.empty
    if not complete:
        print("`covidlib data fetch` downloads what is missing or damaged.", file=sys.stderr)
    return int(not complete)
