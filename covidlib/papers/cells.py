"""Telling a notebook's code as it was published from code that a user has changed."""

import hashlib
import json

from covidlib.papers import Paper


def cell_hash(source: str) -> str:
    """A hash of a cell's code, which blank lines and lines of comment do not change."""
    lines = [line.rstrip() for line in source.splitlines()]
    code = "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def sealed_cells(paper: Paper) -> list[str]:
    return paper.seal.read_text().split() if paper.seal.exists() else []


def present_cells(paper: Paper) -> list[str]:
    cells = json.loads(paper.notebook.read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return [cell_hash(source) for source in sources if source.strip()]


def is_sealed(paper: Paper) -> bool:
    return present_cells(paper) == sealed_cells(paper)


def seal(paper: Paper) -> None:
    """Declare that the notebook's present code is the paper's pipeline."""
    paper.seal.write_text("\n".join(present_cells(paper)) + "\n")
