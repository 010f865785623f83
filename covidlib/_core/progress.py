"""Telling the user what is going on: one bar for all nested work, and short notices.

The bar is plain text, since widgets would bring remote scripts into the book.
"""

import functools
import multiprocessing
import os
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

TERMINAL_VARIABLE = "COVIDLIB_TERMINAL"  # set for a kernel whose stderr is the user's terminal
PASSING = "covidlib_passing"  # marks a notebook output that is not worth keeping


@dataclass(eq=False)
class Task:
    """A piece of work in `total` steps. Inside another, only one that `counts` moves the bar."""

    description: str
    total: int | None = None
    done: int = 0
    counts: bool = False

    def __str__(self) -> str:
        if (self.total or 1) > 1:
            return f"{self.description} {self.done + 1}/{self.total}"
        return "" if self.counts else self.description


_tasks: list[Task] = []  # the outermost first
_records: list[list[str]] = []


def progress[T](
    items: Iterable[T], description: str, total: int | None = None, counts: bool = False
) -> Iterator[T]:
    """Iterate as a task."""
    total = len(items) if hasattr(items, "__len__") else total  # type: ignore[arg-type]
    with working_on(Task(description, total, counts=counts)) as task:
        for item in items:
            yield item
            task.done += 1


@contextmanager
def working_on(task: Task) -> Iterator[Task]:
    """Show the task, in a bar that appears once the work has proved slow and goes when it ends."""
    is_outermost = not _tasks
    _tasks.append(task)
    try:
        if is_outermost and multiprocessing.parent_process() is None:
            with _ticking():
                yield task
        else:
            yield task
    finally:
        # A traceback can keep an inner loop alive, so inner tasks end with their outer one.
        if task in _tasks:
            del _tasks[_tasks.index(task) :]


def notice(text: str, passing: bool = False) -> None:
    """Say something in the notebook, or else on stderr. Saved notebooks drop what is `passing`."""
    if _records and not passing:
        if text in _records[-1]:
            return
        _records[-1].append(text)
    if shell := _notebook():
        shell.display_pub.publish({"text/plain": text}, {PASSING: True} if passing else {})
    if not shell or (passing and _tasks and os.environ.get(TERMINAL_VARIABLE)):
        tqdm.write(text, sys.stderr)


@contextmanager
def recording(notices: list[str]) -> Iterator[None]:
    """Add the block's notices to a list. One that is in it already is not said again."""
    _records.append(notices)
    try:
        yield
    finally:
        _records.pop()


def share_done(tasks: list[Task]) -> float:
    share, step = 0.0, 1.0
    for task in [*tasks[:1], *(task for task in tasks[1:] if task.counts)]:
        step /= task.total or task.done + 1
        share += step * task.done
    return share


@contextmanager
def _ticking() -> Iterator[None]:
    in_cell = _notebook() and not os.environ.get(TERMINAL_VARIABLE)
    output: Any = _output_of_cell(_notebook().execution_count) if in_cell else sys.stderr
    layout = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    bar = tqdm(total=1, file=output, leave=False, delay=1.5, miniters=0, bar_format=layout)
    finished = threading.Event()

    def tick() -> None:
        while not finished.wait(1):
            tasks = list(_tasks)
            bar.set_description_str(" › ".join(filter(None, map(str, tasks))), refresh=False)
            bar.update(max(share_done(tasks) - bar.n, 0))

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()
        bar.close()


class _CellOutput:
    """Takes tqdm's lines, and shows the last in one output of the cell. A blank line empties it."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.display_id = uuid.uuid4().hex
        self.is_shown = False

    def write(self, line: str) -> None:
        content = {"text/plain": line.strip()} if line.strip() else {}
        if content or self.is_shown:
            _notebook().display_pub.publish(
                content,
                {PASSING: True},
                transient={"display_id": self.display_id},
                update=self.is_shown,
            )
            self.is_shown = True


@functools.lru_cache(maxsize=1)
def _output_of_cell(execution_count: int) -> _CellOutput:
    """One place for all the bars of a cell."""
    return _CellOutput()


def _notebook() -> Any:
    """The IPython shell, if we run in a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
