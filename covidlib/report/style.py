"""One look for every figure and table, and how they reach the notebook."""

import base64
import html
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import display
from PIL import Image

from covidlib.papers import load_paper, notebook_names

# Okabe and Ito's colour-blind-safe palette. A protocol has one colour throughout the book.
COLOURS = {
    "reported": "#000000",
    "as_published": "#E69F00",
    "leak_free": "#0072B2",
    "external": "#009E73",
    "shuffled_labels": "#888888",
}
VARIANT_COLOUR = "#CC79A7"
DPI = 140
SMALLEST_TEXT = 8  # in points
NEW_LINE = "\u2028"  # within a table's cell
WORDS = {
    "leak_free": "leak-free",
    "covid_vs_rest": "COVID-19 against the rest",
    "binary": "two classes",
    "three_class": "three classes",
    "multi_class": "all classes",
    "auc": "AUC",
    "f1": "F1",
    "macro_f1": "macro F1",
    "n_features": "features",
    "dice": "Dice",
    "g_mean": "geometric mean",
}
for paper in map(load_paper, notebook_names()):
    COLOURS |= paper.colours
    WORDS |= paper.words
STYLE: Any = sns.axes_style("ticks") | {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": plt.cycler(color=sns.color_palette("colorblind")),
    "axes.titlesize": "medium",
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "legend.frameon": False,
    "text.parse_math": False,  # a class called $5 stays text
}


class Shown(NamedTuple):
    """A figure's PNG with its alt text, or a table's HTML with none."""

    content: Any
    alt: str = ""

    def for_a_notebook(self) -> tuple[dict[str, str], dict[str, Any]]:
        """The data and the metadata of a cell's output."""
        if not self.alt:
            return {"text/html": self.content, "text/plain": "A table."}, {}
        data = {"image/png": base64.b64encode(self.content).decode(), "text/plain": self.alt}
        return data, {"alt": self.alt, "image/png": {"alt": self.alt}}


_collected: ContextVar[list[Shown] | None] = ContextVar("collected", default=None)


def colour(protocol: str) -> str:
    return COLOURS.get(protocol, VARIANT_COLOUR)


def words(name: str) -> str:
    return WORDS.get(name, name.replace("_", " "))


@contextmanager
def figure(
    alt: str,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7.5, 3.2),
    **options: Any,
) -> Iterator[Any]:
    """Yield axes in the book's style, and show the figure afterwards with its alt text."""
    with plt.rc_context(STYLE):
        canvas = plt.Figure(size, layout="constrained")
        yield canvas.subplots(rows, columns, **options)
        drawn, small = io.BytesIO(), io.BytesIO()
        canvas.savefig(drawn, dpi=DPI)
    # A palette keeps a chapter's pictures to a fraction of their size in git.
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
    show_output(Shown(small.getvalue(), alt))


def show_output(shown: Shown) -> None:
    if (gathered := _collected.get()) is not None:
        gathered.append(shown)
    else:
        data, metadata = shown.for_a_notebook()
        display(data, raw=True, metadata=metadata)


@contextmanager
def collected() -> Iterator[list[Shown]]:
    """Outside a notebook: gather each figure and table in place of showing it."""
    gathered: list[Shown] = []
    token = _collected.set(gathered)
    try:
        yield gathered
    finally:
        _collected.reset(token)


def as_address(png: bytes) -> str:
    """A picture as the `src` of an image that needs no file."""
    return "data:image/png;base64," + base64.b64encode(png).decode()


def as_html(table: pd.DataFrame, caption: str = "") -> str:
    """A table whose every cell stays text, to the browser and to MathJax."""
    body = table.to_html(index=False, border=0, na_rep="", justify="left", classes="results")
    body = body.replace(NEW_LINE, " <br>")  # the space keeps two numbers apart for a search
    note = f'<p class="table-note">{html.escape(caption)}</p>' if caption else ""
    return f'<div class="mathjax_ignore tex2jax_ignore table-scroll">{body}</div>{note}'


def show_table(table: pd.DataFrame, caption: str = "") -> None:
    if len(table):
        show_output(Shown(as_html(table, caption)))
