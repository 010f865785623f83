"""Linking each term of the glossary where a page first uses it."""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

LINKED_PAGES = ("book/chapters/", "book/evidence/", "book/index", "book/scoreboard", "book/advice")
UNLINKED = (nodes.reference, addnodes.pending_xref, nodes.literal, nodes.math, nodes.raw)


def link_terms(app: Sphinx, tree: nodes.document) -> None:
    if not app.env.docname.startswith(LINKED_PAGES):
        return
    glossary = Path(app.srcdir, "book", "glossary.md").read_text(encoding="utf-8")
    for term in re.findall(r"^(\w.*)\n  \S", glossary, re.MULTILINE):
        # With a hyphen beside it, a word means something else: five-fold, or view-only.
        words = re.compile(rf"(?i)(?<![\w-]){term.replace(' ', '[ -]')}s?(?![\w-])")
        for text in filter(_is_prose, tree.findall(nodes.Text)):
            if found := words.search(text):
                _link(text, found, term, app.env.docname)
                break


def _is_prose(text: nodes.Text) -> bool:
    node = text.parent
    while not isinstance(node, (nodes.paragraph, *UNLINKED)) and node.parent:
        node = node.parent
    return isinstance(node, nodes.paragraph)


def _link(text: nodes.Text, found: re.Match[str], term: str, page: str) -> None:
    target = {"refdomain": "std", "reftype": "term", "reftarget": term, "refdoc": page}
    link = addnodes.pending_xref("", nodes.inline("", found[0]), refexplicit=True, **target)
    before, after = nodes.Text(text[: found.start()]), nodes.Text(text[found.end() :])
    text.parent.replace(text, [before, link, after])
