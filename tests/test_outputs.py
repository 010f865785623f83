"""Nothing of the user's is overwritten, and no run is ever half replaced."""

import json
import multiprocessing
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from book._ext.sources import Sources
from covidlib import InputError
from covidlib.cli import main
from covidlib.cli.publishing import publish
from covidlib.data import write_phantoms
from covidlib.results import TABLES, Run

STORED = ROOT / "tests" / "stored" / "run_format_1"  # as commit 3199d1f wrote it


def test_a_run_folder_of_format_1_opens_whole_and_can_be_replaced(tmp_path):
    run = Run.load(STORED)
    assert run.info == json.loads((STORED / "run.json").read_text())
    assert run.paper.name == "leaks"
    for table, name in TABLES.items():
        plain = pd.read_csv(STORED / name).dropna(axis=1, how="all")
        ours = getattr(run, table).replace("", np.nan)[plain.columns]
        pd.testing.assert_frame_equal(ours, plain, check_dtype=False)
    shutil.copytree(STORED, tmp_path / "old")
    run.summaries = pd.DataFrame([{"model": "a", "curve": np.array([0.5, 0.25])}, {"model": "b"}])
    run.save(tmp_path / "old")
    assert Run.load(tmp_path / "old").summaries["curve"][0].tolist() == [0.5, 0.25]


@pytest.mark.parametrize("name", ["scores.csv", "report.html"])
def test_an_audit_replaces_its_own_files_and_no_others(name, tmp_path, capsys):
    write_phantoms(tmp_path, n_patients=5, size=64)[["file", "label"]].to_csv(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    assert main(["audit", str(tmp_path / name), "--out", str(tmp_path)]) == 1
    assert f"already holds {name}" in capsys.readouterr().err
    assert (tmp_path / name).read_bytes() == before
    again = ["audit", str(tmp_path / name), "--out", str(tmp_path / "out")]
    assert main(again) == main(again) == 0
    (tmp_path / "out" / "duplicates.csv").write_text("my notes")
    assert main(again) == 1


def test_a_grid_and_a_run_leave_a_users_table_alone(tmp_path):
    (tmp_path / "scores.csv").write_text("file,label")
    (tmp_path / "grid.yaml").write_text("papers: leaks")
    assert main(["run", str(tmp_path / "grid.yaml"), "--out", str(tmp_path)]) == 1
    with pytest.raises(InputError, match=r"already holds scores\.csv"):
        Run.load(STORED).save(tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "file,label"


def publish_until_killed(step, folder, root):
    steps = count()

    def dying(act):
        def wrapped(*arguments):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return act(*arguments)

        return wrapped

    Path.replace, Path.rename = dying(Path.replace), dying(Path.rename)
    shutil.copyfile = dying(shutil.copyfile)
    publish(Run.load(folder).paper, folder, root)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_of_publishing_leaves_the_old_run_or_the_new(tmp_path):
    for version in (1, 2):
        run = Run.load(STORED)
        run.info["version"] = version
        for table in TABLES:
            setattr(run, table, run.scores.head(1).assign(seed=version))
        run.save(tmp_path / str(version))
        (tmp_path / str(version) / "leaks.ipynb").write_text(str(version))
    seen, root = [], tmp_path / "book"
    for step in count():
        publish(run.paper, tmp_path / "1", root)
        assert len([p for p in root.rglob("*") if p.is_file() and p.name != "lock"]) == 7
        child = multiprocessing.get_context("fork").Process(
            target=publish_until_killed, args=(step, tmp_path / "2", root)
        )
        child.start(), child.join()
        found = Run.load(root / "results" / "leaks")
        chapter = Sources(root).files("leaks")[0].read_text()
        (version,) = {
            found.info["version"],
            int(chapter),
            *(getattr(found, t)["seed"][0] for t in TABLES),
        }
        seen.append(version)
        if child.exitcode == 0:
            break
    assert seen == [1] * 8 + [2] * 9
