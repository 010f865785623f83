"""A chapter's page: the source notebook's prose, a run's outputs, and the findings about it."""

import copy
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from covidlib.papers import Paper

OWN_IMPORT = re.compile(r"^from covidlib\S* import (.*)\n", re.MULTILINE)
FINDING = re.compile(r"^<!-- after: (\S+) -->\n", re.MULTILINE)


def is_stale(paper: Paper, executed: Path) -> bool:
    """Whether the executed notebook's code cells differ from its source's.

    Where in covidlib a name is imported from is no difference.
    """
    source, run = (nbformat.read(path, 4) for path in (paper.notebook, executed))
    return list(map(_what_it_does, _code(source))) != list(map(_what_it_does, _code(run)))


def chapter(paper: Paper, executed: Path, findings: Path | None) -> NotebookNode:
    """The source's prose with the run's outputs. Each finding follows the cell that it names."""
    run = nbformat.read(executed, 4)
    page = copy.deepcopy(run) if is_stale(paper, executed) else nbformat.read(paper.notebook, 4)
    for cell, done in zip(_code(page), _code(run), strict=True):
        cell.update(outputs=done.outputs, execution_count=done.execution_count)
        _describe_image(cell)
    cells = [cell for cell in page.cells if "injected-parameters" not in _tags(cell)]
    # The ladder is drawn last, once every result is in, but is read first.
    ladders = [cell for cell in cells if "ladder" in _tags(cell)]
    cells = [cells[0], *ladders, *(cell for cell in cells[1:] if cell not in ladders)]
    _, *blocks = FINDING.split(findings.read_text(encoding="utf-8") if findings else "")
    for tag, text in zip(blocks[::2], blocks[1::2], strict=True):
        places = [i for i, cell in enumerate(cells) if tag in _tags(cell)]
        if not places:
            raise ValueError(f"{findings}: no cell of {paper.name} has the tag {tag!r}.")
        cells.insert(places[0] + 1, nbformat.v4.new_markdown_cell(text))
    page.cells = cells
    return page


def _what_it_does(cell: NotebookNode) -> tuple[list[str], str]:
    imported = ", ".join(OWN_IMPORT.findall(cell.source))
    return sorted(imported.split(", ")), OWN_IMPORT.sub("", cell.source)


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if "injected-parameters" not in _tags(cell)]


def _describe_image(cell: NotebookNode) -> None:
    """MyST reads alt text from the cell, not from the output."""
    texts = [
        output.metadata["alt"] for output in cell.outputs if "alt" in output.get("metadata", {})
    ]
    if texts:
        cell.metadata["mystnb"] = {"image": {"alt": " ".join(texts)}}
