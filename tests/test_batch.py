import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from conftest import ROOT
from distributed import Client, LocalCluster

from covidlib._core.errors import InputError
from covidlib.batches import Batch
from covidlib.cli import main
from covidlib.cli.grids import read_grid
from covidlib.cli.publishing import publish_grid
from covidlib.data import write_phantoms
from covidlib.report.batch import as_text
from covidlib.results import Run, grid_folders, read_table, select

SMALL = "settings: {profile: quick, folds: 2, n_jobs: 1, models: headline, protocols: leak_free}"


def grid(folder, text):
    (folder / "grid.yaml").write_text(text)
    return folder / "grid.yaml"


def test_a_grid_is_the_product_of_its_lists(tmp_path):
    text = """
        papers: [ozyurt2021, ozcan2021]
        datasets: [phantom, 007]
        seeds: [0, 1, 1]
        settings: {window: [3, 5], positive: no, protocols: [leak_free, external]}
    """
    (tmp_path / "007").mkdir()
    jobs = read_grid(grid(tmp_path, text), {"n_jobs": "1"})
    assert [job.paper.name for job in jobs] == ["ozyurt2021"] * 4 + ["ozcan2021"] * 8
    assert jobs[-1].parameters == {
        "dataset": str(tmp_path / "007"),
        "seed": 1,
        "window": 5,
        "positive": "no",
        "protocols": ["leak_free", "external"],
        "n_jobs": 1,
    }


def test_variants_add_their_own_runs(tmp_path):
    text = """
        papers: ozcan2021
        settings: {window: 5}
        variants: [{}, {window: [3, 5]}, {papers: leaks, seeds: [1, 2]}]
    """
    runs = [(job.paper.name, job.parameters) for job in read_grid(grid(tmp_path, text), {})]
    assert runs == [
        ("ozcan2021", {"seed": 0, "window": 5}),
        ("ozcan2021", {"seed": 0, "window": 3}),
        ("leaks", {"seed": 1}),
        ("leaks", {"seed": 2}),
    ]


@pytest.mark.parametrize(("written", "meant"), [("null", None), ("", None), ("'null'", "null")])
def test_null_in_a_grid_is_none(written, meant, tmp_path):
    (job,) = read_grid(grid(tmp_path, f"papers: leaks\nsettings:\n  positive: {written}"), {})
    assert job.parameters["positive"] == meant


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("papers: [a", "not valid YAML"),
        ("", "Give papers"),
        ("papers: all\nsettings: {folds: 2}\nsettings: {window: 3}", "line 3 repeats 'settings'"),
        ("papers: all\ndatasets: absent.csv", "no folder or file"),
        ("papers: all\nseed: 1", "seed: Extra"),
        ("papers: all\nsettings: {seed: 1}", "at the top"),
        ("papers: all\nsettings: {windw: 1}", "no parameter 'windw'"),
        ("papers: all\nseeds: [0, x]", "seed: Input should be"),
        (
            f"papers: all\nseeds: {list(range(10_001))}",
            "10,000",
        ),
    ],
)
def test_bad_grids_are_refused(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_grid(grid(tmp_path, text), {})


def test_a_summary_keeps_settings_apart_and_shows_each_papers_headline():
    scores = Run.load(ROOT / "results" / "ozcan2021").scores
    runs = pd.DataFrame({"run": ["a", "b", "c"], "window": ["3", "3", "5"], "folds": "5"})
    runs = runs.assign(paper="ozcan2021", trained_on="ozturk_cxr")
    shifted = [scores.assign(value=scores["value"] - n / 10, seed=n) for n in range(3)]
    gathered = [own.assign(**runs.iloc[n]) for n, own in enumerate(shifted)]
    batch = Batch(runs, pd.concat(gathered))
    summary = select(batch.summary, protocol="leak_free")
    own = select(scores, protocol="leak_free", task="binary", metric="balanced_accuracy")
    own = own.set_index("model")["value"]
    assert summary[["window", "model", "seeds"]].to_numpy().tolist() == [
        ["3", "FFB3", 2],
        ["5", "FFB3", 1],
    ]
    for column, model in {"balanced_accuracy": "FFB3", "best_floor": "metadata"}.items():
        expected = [own[model] - 0.05, own[model] - 0.2]
        assert summary[column].tolist() == pytest.approx(expected, abs=1e-6)
    assert as_text(batch).split()[0] == "window" and "† stand-in weights" in as_text(batch)


def test_a_failure_stops_nothing_and_a_rerun_does_only_what_is_missing(tmp_path, capsys):
    (tmp_path / "later" / "scans").mkdir(parents=True)
    write_phantoms(tmp_path / "good" / "scans", modality="ct", n_patients=6, size=64)
    path = grid(tmp_path, f"papers: ozyurt2021\ndatasets: [later/scans, good/scans]\n{SMALL}")
    command = ["run", str(path), "--jobs", "2", "--out", str(tmp_path / "out")]
    assert main(command) == 1
    runs = read_table(tmp_path / "out" / "runs.csv")
    assert runs["status"].tolist() == ["failed", "done"]
    assert runs["error"][0].startswith("scans holds no images")
    write_phantoms(tmp_path / "later" / "scans", modality="ct", n_patients=6, size=64, seed=1)
    for expected in ("1 of 2 runs to do", "0 of 2 runs to do"):
        capsys.readouterr()
        assert main(command) == 0
        assert expected in capsys.readouterr().out
    scores = read_table(tmp_path / "out" / "scores.csv")
    assert set(scores["run"]) == set(runs["run"])
    assert set(scores["dataset"]) == set(scores["trained_on"]) == {"scans", "scans (2)"}
    shared = filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*"))
    assert not [path for path in shared if str(tmp_path).encode() in path.read_bytes()]
    (tmp_path / "published" / "ozyurt2021" / "dropped").mkdir(parents=True)
    publish_grid(tmp_path / "out", tmp_path / "published")
    assert sorted(tmp_path.glob("published/[!.]*/*")) == sorted(
        grid_folders(tmp_path / "published")
    )
    assert len(Run.load(grid_folders(tmp_path / "published")[1]).scores)
    next((tmp_path / "good" / "scans" / "covid").iterdir()).write_bytes(b"changed since its run")
    assert main(command) == 1
    assert set(read_table(tmp_path / "out" / "scores.csv")["run"]) == {runs["run"][0]}


def test_a_cluster_finishes_the_grid_though_a_worker_is_killed(tmp_path):
    path = grid(tmp_path, f"papers: ozyurt2021\ndatasets: phantom\nseeds: [0, 1]\n{SMALL}")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=0, **local) as cluster, Client(cluster) as client:
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        workers = [subprocess.Popen([*worker, *options]) for _ in range(2)]

        def kill_one_in_mid_run():
            deadline = time.monotonic() + 120
            while len(list(tmp_path.glob("out/*/*"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.05)
            time.sleep(2)
            workers[0].kill()

        try:
            client.wait_for_workers(2, timeout=60)
            (killer := threading.Thread(target=kill_one_in_mid_run)).start()
            options = ["--out", str(tmp_path / "out"), "--scheduler", cluster.scheduler_address]
            assert main(["run", str(path), *options]) == 0
            killer.join()
            assert len(client.nthreads()) == 1
        finally:
            for process in workers:
                process.kill()
    assert set(read_table(tmp_path / "out" / "scores.csv")["seed"]) == {0, 1}
