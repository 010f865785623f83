import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT

from covidlib.cli import main
from covidlib.cli.publishing import publish
from covidlib.data import write_phantoms
from covidlib.papers import load_paper, paper_names
from covidlib.results import Run

COMMAND = [sys.executable, "-m", "covidlib"]
SMALL = "ozyurt2021 -p dataset phantom -p profile quick -p folds 3"
SMALL += " -p n_jobs 1 -p models ANN -p protocols leak_free"


def snapshot(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path: path.read_bytes() for path in files if ".covidlib" not in path.parts}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ozyurt", "ozyurt2021"),
        ("ozyurt2021 -p sede 1", "did you mean seed"),
        ("ozyurt2021 -p seed x -p profile fast", "profile: Input should be"),
        ("ozyurt2021 -p folds 1", "folds: Input should be greater"),
        ("ozyurt2021 -p models DNN,CNN", "no model 'CNN'"),
        ("ozyurt2021 -p protocols leakfree", "did you mean leak_free"),
        ("ozyurt2021 -p external_dataset absent", "external_dataset: there is no folder"),
        ("ozyurt2021 -p n_jobs 0", "n_jobs"),
        ("ozyurt2021 -p output_dir x", "--out"),
        ("gopatoti2022 -p lung_masks mine", "'phantom' or 'none'"),
        ("all -p window 5", "no parameter 'window'"),
        ("ozyurt2021 -p profile quick --publish", "Leave out: profile"),
        ("ozcan2021 -p weights random --publish", "Leave out: weights"),
        ("ozyurt2021 --jobs 0", "--jobs takes 1 or more"),
        ("mine.yaml --publish", "the book's own grids"),
        ("grids/seeds/ozcan2021.yaml -p profile quick --publish", "Leave out: profile"),
    ],
)
def test_bad_commands_are_refused_before_any_work(arguments, message, tmp_path, capsys):
    assert main(["run", *arguments.split(), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_failed_run_names_its_cause_and_keeps_the_old_results(tmp_path, capsys):
    visible = {"ignore": shutil.ignore_patterns(".*")}  # as in a clone
    shutil.copytree(ROOT / "results" / "ozyurt2021", tmp_path / "ozyurt2021", **visible)
    (tmp_path / "scans" / "covid").mkdir(parents=True)
    (tmp_path / "scans" / "covid" / 'an "empty" {file}.png').touch()
    before = snapshot(tmp_path)
    dataset = str(tmp_path / "scans")
    assert main(["run", "ozyurt2021", "-p", "dataset", dataset, "--out", str(tmp_path)]) == 1
    assert 'an "empty" {file}.png: not a PNG' in capsys.readouterr().err
    (tmp_path / "ozyurt2021" / "failed.ipynb").unlink()
    assert snapshot(tmp_path) == before


def test_a_kernel_that_cannot_start_is_one_failed_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    assert main(["run", "ozyurt2021", "leaks", "--jobs", "2", "--out", str(tmp_path)]) == 1
    assert capsys.readouterr().err.count("its kernel failed") == 2


def test_a_full_disk_leaves_the_published_files_as_they_were(tmp_path, monkeypatch):
    paper, root, folder = load_paper("ozyurt2021"), tmp_path / "root", tmp_path / "run"
    shutil.copytree(ROOT / "results" / paper.name, folder)
    (folder / f"{paper.name}.ipynb").write_text("first")
    publish(paper, folder, root)
    before = snapshot(root)
    assert len(before) == 7
    for name in ("run.json", "scores.csv", f"{paper.name}.ipynb"):
        with (folder / name).open("a") as file:
            file.write("\n")
    copy, copied = shutil.copyfile, []

    def copy_until_full(source, target):
        copied.append(copy(source, target))
        if len(copied) == 7:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", copy_until_full)
    with pytest.raises(OSError, match="No space"):
        publish(paper, folder, root)
    assert snapshot(root) == before


def test_interrupted_and_simultaneous_runs_give_the_same_predictions(tmp_path, monkeypatch, capsys):
    def arguments(out):
        return ["run", *SMALL.split(), "--out", str(tmp_path / out)]

    def start(out):
        # A shell's background job would pass on that it ignores Ctrl-C.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen([*COMMAND, *arguments(out)], preexec_fn=heed)

    monkeypatch.setenv("COVIDLIB_CACHE", str(tmp_path / "clean"))
    assert main(arguments("undisturbed")) == 0
    monkeypatch.setenv("COVIDLIB_CACHE", str(shared := tmp_path / "shared"))
    for stop, status, entries in ((signal.SIGINT, 130, 1), (signal.SIGKILL, -9, 2)):
        process = start("stopped")
        while len(list(shared.glob("stages/*/[!.]*"))) < entries and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() == status
        assert not snapshot(tmp_path / "stopped")
    assert [process.wait() for process in [start("stopped"), start("beside")]] == [0, 0]
    assert main(arguments("beside")) == 0
    assert "0 of 1 runs to do" in capsys.readouterr().out
    expected = Run.load(tmp_path / "undisturbed" / "ozyurt2021").predictions
    for out in ("stopped", "beside"):
        pd.testing.assert_frame_equal(Run.load(tmp_path / out / "ozyurt2021").predictions, expected)


def test_a_wheel_runs_and_audits_on_an_awkward_machine(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    for name in paper_names():
        assert (tmp_path / "covidlib" / "notebooks" / f"{name}.ipynb").exists()
    write_phantoms(tmp_path / "scans", n_patients=6, size=64)
    # An awkward machine: a long TMPDIR, a `dl` folder, another python3 kernel, and no home.
    kernel, scratch = tmp_path / "jupyter" / "kernels" / "python3", tmp_path / ("t" * 90)
    for folder in (kernel, scratch, tmp_path / "dl"):
        folder.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "language": "python"}))
    awkward = {
        "TMPDIR": str(scratch),
        "JUPYTER_PATH": str(tmp_path / "jupyter"),
        "HOME": os.devnull,
    }
    environment = {k: v for k, v in os.environ.items() if "CACHE" not in k} | awkward
    # Python looks in the working folder first, so these use the unpacked wheel.
    for arguments in (f"run {SMALL} -p dataset scans", "audit scans --out audit", "data list"):
        subprocess.run([*COMMAND, *arguments.split()], cwd=tmp_path, env=environment, check=True)
    assert Run.load(tmp_path / "runs" / "ozyurt2021").info["commit"] is None
    assert (tmp_path / "audit" / "report.html").exists()
