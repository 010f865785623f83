"""The Sphinx extension that assembles chapters and glues numbers, tables and figures into pages."""

import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole

from book._ext import consistency, evidence, overviews, readings, scoreboard
from book._ext.build import RUNS_VARIABLE
from book._ext.chapters import chapter
from book._ext.numbers import ROLES, number
from book._ext.reruns import rerun_differences
from book._ext.search import NumbersAndNames
from book._ext.sources import Sources, load_run
from book._ext.terms import link_terms
from covidlib.papers import notebook_names
from covidlib.report.style import as_address, collected
from covidlib.results import write_table

MODULES = {
    "consistency": consistency,
    "evidence": evidence,
    "overviews": overviews,
    "readings": readings,
    "scoreboard": scoreboard,
}


def _sources(root: Any) -> Sources:
    runs = os.environ.get(RUNS_VARIABLE)
    return Sources(Path(root), Path(runs) if runs else None)


class Number(SphinxRole):
    """``{score}`ozyurt2021 DNN leak_free accuracy```. In a chapter the paper is left out."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        name, _, query = self.text.partition(" ")
        if name not in notebook_names() and "/" not in name:
            name, query = Path(self.env.docname).name, self.text
        try:
            sources = _sources(self.env.srcdir)
            if self.name == "reading":
                text = readings.number(sources, name, query)
            else:
                text = number(sources.run(name), self.name, query)
        except LookupError as error:
            logging.getLogger(__name__).warning(
                f"{self.text}: {error}", location=self.get_location()
            )
            text = "?"
        return [nodes.Text(text)], []


class Overview(SphinxDirective):
    """``{overview} evidence.seeds``: the table that a function returns, or the figure it draws."""

    required_arguments, optional_arguments = 1, 1

    def run(self) -> list[nodes.Node]:
        module, _, name = self.arguments[0].partition(".")
        make: Callable[..., str | None] = getattr(MODULES[module], name)
        with collected() as pictures:
            text = make(_sources(self.env.srcdir), *self.arguments[1:]) or ""
        for png, alt in pictures:
            text += f'<img class="overview" alt="{html.escape(alt)}" src="{as_address(png)}">'
        return [nodes.raw("", text, format="html")]


def _assemble(app: Sphinx, page: str, source: list[str]) -> None:
    sources, name = _sources(app.srcdir), Path(page).name
    if not page.startswith("book/chapters/"):
        return
    executed, folder = sources.files(name)
    findings = sources.root / "book" / "findings" / f"{name}.md" if sources.is_whole(name) else None
    notebook = chapter(executed, sources.run(name) if findings else load_run(folder), findings)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_links(sources, name, folder)))
    if folder != sources.published(name):
        note = rerun_differences(load_run(folder), load_run(sources.published(name)))
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(note))
    source[0] = nbformat.writes(notebook)


def _links(sources: Sources, name: str, folder: Path) -> str:
    """The line under a chapter's title. Sphinx copies each file into the site."""
    results = Path(os.path.relpath(folder, sources.root)).as_posix()
    return (
        "```{container} chapter-links\n"
        f"Download {{download}}`the notebook </notebooks/{name}.ipynb>`,"
        f" its {{download}}`scores </{results}/scores.csv>` or its"
        f" {{download}}`predictions </{results}/predictions.csv.gz>`. The manual explains"
        " [those files](../manual/results.md) and [how to rerun it](../manual/rerun.md).\n```"
    )


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds this live-code loader twice, unasked, and the second copy is an error."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}".lower()]


def _write_scoreboard(app: Sphinx, failure: Exception | None) -> None:
    if not failure:
        table = scoreboard.download(_sources(app.srcdir))
        write_table(table, Path(app.outdir, "book", "scoreboard.csv"))


def setup(app: Sphinx) -> dict[str, Any]:
    for role in (*ROLES, "reading"):
        app.add_role(role, Number())
    app.add_directive("overview", Overview)
    app.add_search_language(NumbersAndNames)
    app.connect("source-read", _assemble)
    app.connect("doctree-read", link_terms)
    app.connect("html-page-context", _drop_thebe, priority=999)
    app.connect("build-finished", _write_scoreboard)
    return {}
