"""Reading the command line."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from covidlib._core.errors import InputError
from covidlib._core.startup import trim_overhead
from covidlib.cli.commands import CLAIMED, audit, book, claims, data_list, data_update, run, seal


def count(text: str) -> int:
    """A whole number, perhaps with its thousands marked, as in 1,341."""
    return int(re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", text))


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
    c.add_argument(
        "data", metavar="DATA", help="a folder, a table, a YAML description or a dataset's name"
    )
    c.add_argument("--out", type=Path, required=True, metavar="DIR")
    c.add_argument("--positive", metavar="CLASS", help="the class of interest")
    c.add_argument(
        "--predictions", type=Path, metavar="FILE", help="a model's scores or classes, by file"
    )
    c.add_argument("--show-images", action="store_true", help="picture the duplicates")

    c = command(commands, "claims", claims)
    for name in ("cases", "controls"):
        c.add_argument(f"--{name}", type=count, required=True, metavar="N", help="test images")
    for name in CLAIMED:
        c.add_argument(f"--{name}", metavar="X", help="as printed, such as 0.919 or 91.9")

    c = command(commands, "book", book)
    c.add_argument("--runs", type=Path, metavar="DIR", help="a folder written by covidlib run")
    c.add_argument("--out", type=Path, metavar="DIR", help="render into DIR/_build/html")

    command(commands, "seal", seal).add_argument("papers", nargs="+", metavar="PAPER")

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
    trim_overhead()
    try:
        return arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Finished stages are cached; run it again to resume.", file=sys.stderr)
        return 130
