"""One look for every figure and table, and how they reach the notebook."""

import base64
import html
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import HTML, display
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
NEW_LINE = "\u2028"  # within a table's cell
WORDS = {
    "leak_free": "leak-free",
    "covid_vs_rest": "COVID-19 against the rest",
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

_collected: ContextVar[list[tuple[bytes, str]] | None] = ContextVar("collected", default=None)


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
        canvas.savefig(drawn, dpi=140)
    # A palette keeps a chapter's pictures to a fraction of their size in git.
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
    if (pictures := _collected.get()) is not None:
        pictures.append((small.getvalue(), alt))
        return
    picture = {"image/png": base64.b64encode(small.getvalue()).decode(), "text/plain": alt}
    display(picture, raw=True, metadata={"alt": alt, "image/png": {"alt": alt}})


@contextmanager
def collected() -> Iterator[list[tuple[bytes, str]]]:
    """Outside a notebook: gather each figure's PNG and alt text in place of showing it."""
    pictures: list[tuple[bytes, str]] = []
    token = _collected.set(pictures)
    try:
        yield pictures
    finally:
        _collected.reset(token)


def as_html(table: pd.DataFrame, caption: str = "") -> str:
    """A table whose every cell stays text, to the browser and to MathJax."""
    body = table.to_html(index=False, border=0, na_rep="", justify="left", classes="results")
    body = body.replace(NEW_LINE, "<br>")
    note = f'<p class="table-note">{html.escape(caption)}</p>' if caption else ""
    return f'<div class="mathjax_ignore tex2jax_ignore table-scroll">{body}</div>{note}'


def show_table(table: pd.DataFrame, caption: str = "") -> None:
    if len(table):
        display(HTML(as_html(table, caption)))
