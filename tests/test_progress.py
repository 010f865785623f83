import time

import pytest

from covidlib._core import progress
from covidlib._core.progress import Task, share_done, working_on


def test_one_bar_counts_the_nested_work_and_ticks_while_a_step_is_slow(capsys, monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    with working_on(Task("leak_free", total=4, done=2)):
        for fold in progress.progress(range(5), "fold", counts=True):
            for _ in progress.progress(range(1), "training"):
                time.sleep(4 if fold == 1 else 0)
    *_, last, blank, _ = capsys.readouterr().err.split("\r")
    assert last.startswith(" 55%")
    assert last.strip().endswith("leak_free 3/4 › fold 2/5 › training")
    assert not blank.strip()


def test_work_that_does_not_count_leaves_the_bar_where_it_is():
    tasks = [Task("run", 2, 1), Task("reading", 10, 9), Task("fold", 4, 1, counts=True)]
    assert share_done(tasks) == pytest.approx(0.625)
