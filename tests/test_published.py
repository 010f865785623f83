"""The published runs, and the book made of them."""

import re
import shutil
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from figure_search import figures_in, shown_images
from PIL import Image
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from book._ext.build import RUNS_VARIABLE
from book._ext.chapters import chapter, is_stale
from book._ext.evidence import view_floor
from book._ext.extension import _assemble
from book._ext.headlines import headline_scores, ladders
from book._ext.numbers import number
from book._ext.sources import Sources
from book._ext.stored_readings import stored_readings
from covidlib.cli.grids import read_grid
from covidlib.data import load_dataset
from covidlib.data.images import resized
from covidlib.data.manifest import manifest
from covidlib.evaluation.floors import FLOORS
from covidlib.evaluation.scoring import KEYS, score
from covidlib.papers import load_paper, paper_names
from covidlib.report.pictures import gallery
from covidlib.report.style import collected
from covidlib.report.verdicts import compare, reported
from covidlib.results import Run, select

BY_SKLEARN = {"accuracy": accuracy_score, "balanced_accuracy": balanced_accuracy_score}


@pytest.fixture(scope="module", params=paper_names())
def run(request):
    return Run.load(ROOT / "results" / request.param)


def test_it_is_the_full_run_on_the_whole_dataset(run):
    paper = load_paper(run.info["paper"])
    entry = manifest()[paper.defaults()["dataset"]]
    assert run.info["parameters"]["profile"] == "full"
    assert run.info["comparable"]
    assert run.info["data"]["classes"] == entry.classes
    assert re.fullmatch("[0-9a-f]{40}", run.info["commit"])
    assert set(run.scores["protocol"]) == set(paper.protocols)
    assert len(compare(run)) == reported(paper.name)["reported"].count()
    assert set(select(run.predictions, protocol="as_published")["file"]) == set(
        entry.files()["file"]
    )


def test_scores_follow_from_the_predictions(run):
    again = score(run.predictions, run.info["positive"], **load_paper(run.info["paper"]).scoring)
    pd.testing.assert_frame_equal(again, run.scores[again.columns], atol=1e-6, check_dtype=False)
    right = run.predictions.assign(right=run.predictions["label"] == run.predictions["predicted"])
    accuracies = select(run.scores, metric="accuracy")["value"]
    assert np.allclose(right.groupby(KEYS)["right"].mean(), accuracies)


def n_parted(run, protocol):
    """How many images are missing from a test fold that holds their patient or their group."""
    rows = select(run.predictions, protocol=["as_published", "leak_free"])
    n_missing = 0
    for (task, *_), result in select(rows, protocol=protocol, part="test").groupby(
        ["task", "split"]
    ):
        everyone = select(rows, task=task).drop_duplicates("file")
        # Models that share their folds need only one look.
        for files in set(result.groupby(["model", "fold"])["file"].agg(frozenset)):
            is_tested = everyone["file"].isin(files)
            for unit in ("patient", "group"):
                is_related = everyone[unit].isin(everyone[unit][is_tested]) & (everyone[unit] != "")
                n_missing += (is_related & ~is_tested).sum()
    return n_missing


def test_no_patient_or_near_duplicate_crosses_a_leak_free_fold(run):
    rows = select(run.predictions, protocol="leak_free")
    assert len(rows)
    assert rows.groupby([*KEYS, "file"]).size().max() == 1
    assert n_parted(run, "leak_free") == 0


def test_that_check_fails_for_a_split_by_image(run):
    assert n_parted(run, "as_published") > 0


def test_none_of_gopatotis_networks_gives_every_image_one_score():
    rows = Run.load(ROOT / "results" / "gopatoti2022").predictions
    folds = rows[~rows["model"].isin(FLOORS)].groupby(["model", "protocol", "split", "fold"])
    assert folds["score_covid"].nunique().min() > 50


def test_stand_ins_are_marked(run):
    swapped = [layer for layer, source in run.info["weights"].items() if source["used"] != layer]
    assert run.scores["stand_in"].str.contains("weights").any() == bool(swapped)
    assert (
        run.scores["stand_in"].str.contains("data").all()
        == manifest()[run.info["data"]["name"]].stand_in
    )
    for row in select(run.scores, metric="accuracy", part="test").itertuples():
        text = number(
            run, "score", f"'{row.model}' {row.protocol} accuracy task={row.task} split={row.split}"
        )
        assert text.endswith("%") == (not row.stand_in)


def test_the_transfer_study_is_whole_and_its_frozen_models_are_the_chapters():
    transfer = Run.load(ROOT / "results" / "transfer")
    assert transfer.info["comparable"]
    assert set(transfer.paper.models) <= set(transfer.scores["model"])
    for name in ("ozcan2021", "narin2021", "ayalew2022", "gopatoti2022"):
        own = headline_scores(Run.load(ROOT / "results" / name), "auc")["value"]["external"]
        wanted = {"model": name[:-4].title(), "dataset": "cohen_external"}
        borrowed = select(transfer.scores, **wanted, metric="auc")["value"].item()
        assert borrowed == pytest.approx(own, abs=0.005)


@pytest.mark.parametrize("name", Sources(ROOT).notebooks())
def test_no_chapter_is_stale_or_holds_a_warning(name):
    paper = load_paper(name)
    path = ROOT / "book" / "chapters" / f"{paper.name}.ipynb"
    assert not is_stale(paper, path)
    kinds = {
        o.output_type for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])
    }
    assert kinds == {"display_data"}


@pytest.mark.parametrize("name", paper_names())
def test_no_chapter_shows_a_dataset_image(name, real_sample):
    run = Run.load(ROOT / "results" / name)
    data = load_dataset(run.info["data"]["name"], sample=True)
    assert not run.info["parameters"]["show_images"]
    assert not shown_images(figures_in(ROOT / "book" / "chapters" / f"{name}.ipynb"), data)
    with collected() as control:
        gallery({str(row): resized(data.paths[row], 256) for row in (3, 8)}, "Two real images.")
    assert shown_images([control[0][0]], data) == {3, 8}


@pytest.mark.parametrize(
    ("edited", "stale"),
    [("## The claim", False), ("PyramidFeatures(", True), ("tables.cost", False)],
)
def test_only_an_edit_to_the_code_behind_the_results_makes_a_chapter_stale(edited, stale, tmp_path):
    run = Run.load(ROOT / "results" / "ozyurt2021")
    executed = nbformat.read(ROOT / "book" / "chapters" / "ozyurt2021.ipynb", 4)
    next(cell for cell in executed.cells if edited in cell.source).source += "\nolder = 1"
    nbformat.write(executed, tmp_path / "run.ipynb")
    assert is_stale(run.paper, tmp_path / "run.ipynb") == stale
    page = chapter(tmp_path / "run.ipynb", run, None)
    assert any("older" in cell.source.split() for cell in page.cells) == stale


def test_the_readme_shows_the_published_numbers():
    runs = Sources(ROOT).papers()
    with collected() as pictures:
        ladders(runs)
    described = Image.open(ROOT / "results" / "headline.png").info["Description"]
    assert described == pictures[0][1]
    readme = (ROOT / "README.md").read_text()
    for title, numbers in re.findall(r"(\w+ \d{4}): (.*?)(?:;|\.$)", described):
        assert f"| {title} | {numbers.replace(', ', ' | ')} |" in readme


@pytest.mark.parametrize("name", Sources(ROOT).grid_names())
def test_a_published_grid_has_its_files_runs_at_full_size(name):
    jobs = read_grid(ROOT / "grids" / f"{name}.yaml", {})
    for job, run in zip(jobs, Sources(ROOT).grid(name), strict=True):
        recorded = run.info["parameters"]
        assert run.paper == job.paper
        assert all(
            recorded[n] == job.parameters[n] for n in recorded.keys() & job.parameters.keys()
        )
        assert run.info["parameters"]["profile"] == "full"
        assert run.info["data"]["classes"] == manifest()[run.info["data"]["name"]].classes
        test_scores_follow_from_the_predictions(run)
        test_no_patient_or_near_duplicate_crosses_a_leak_free_fold(run)


@pytest.mark.parametrize(
    ("dataset", "task"), [("covid_ct", "binary"), ("ozturk_cxr", "three_class")]
)
def test_equal_terms_are_the_same_folds(dataset, task):
    runs = [r for r in Sources(ROOT).grid("equal_terms") if r.info["data"]["name"] == dataset]
    assert len(runs) == len(paper_names()) + 1
    rows = pd.concat(select(run.predictions, task=task) for run in runs)
    assert rows["fold"].nunique() == 5
    assert (rows.groupby("file")["fold"].nunique() == 1).all()
    assert rows.groupby("file").size().nunique() == 1


@pytest.mark.parametrize(
    ("name", "fewest"),
    {
        "ozyurt2021": 48,
        "ayalew2022": 32,
        "gopatoti2022": 16,
        "ozcan2021": 12,
        "narin2021": 8,
    }.items(),
)
def test_the_declared_readings_vary_every_open_point(name, fewest):
    paper, jobs = load_paper(name), read_grid(ROOT / "grids" / "readings" / f"{name}.yaml", {})
    settings = pd.DataFrame(paper.defaults() | job.parameters for job in jobs)
    settings = settings[paper.open_points.settings].drop_duplicates()
    assert len(settings) >= fewest
    needs_alexnet = {"after_relu"}
    assert set(settings.columns[settings.nunique() == 1]) <= needs_alexnet
    assert all({"as_published", "leak_free"} <= set(job.parameters["protocols"]) for job in jobs)


@pytest.mark.parametrize(
    "stored", stored_readings(ROOT / "results"), ids=lambda s: s.about["paper"]
)
def test_readings_are_the_declared_ones_and_follow_from_their_predictions(stored):
    name = stored.about["paper"]
    assert stored.about["runs"] == len(read_grid(ROOT / "grids" / "readings" / f"{name}.yaml", {}))
    table = Sources(ROOT).readings(name).set_index(["reading", "model", "protocol"])
    results = stored.predictions.groupby(["reading", "model", "protocol"])
    assert len(table) == len(results)
    for key, rows in results:
        expected = [metric(rows["label"], rows["predicted"]) for metric in BY_SKLEARN.values()]
        assert table.loc[key, list(BY_SKLEARN)].tolist() == pytest.approx(expected, abs=1e-6)


def test_the_view_floor_is_near_the_auc_of_each_views_share_of_cases():
    run = Run.load(ROOT / "results" / "ozcan2021")
    images = select(run.predictions, protocol="external").drop_duplicates("file")
    is_case = images["label"] == "covid"
    shares = is_case.groupby(images["view"]).transform("mean")
    assert view_floor(run)["value"] == pytest.approx(roc_auc_score(is_case, shares), abs=0.04)


def test_a_book_of_reruns_shows_how_they_differ_and_interprets_no_demo(tmp_path, monkeypatch):
    for name in ("ozyurt2021", "ozcan2021"):
        rerun = Run.load(ROOT / "results" / name)
        rerun.scores.loc[:2, "value"] -= 0.4
        rerun.info["comparable"] = name == "ozyurt2021"
        rerun.save(tmp_path / name)
        shutil.copy(ROOT / "book" / "chapters" / f"{name}.ipynb", tmp_path / name)
    monkeypatch.setenv(RUNS_VARIABLE, str(tmp_path))
    pages = {}
    for name in ("ozyurt2021", "ozcan2021"):
        source = [""]
        _assemble(SimpleNamespace(srcdir=ROOT), f"book/chapters/{name}", source)
        pages[name] = source[0]
    assert re.search(r"3 of \d+ scores differ", pages["ozyurt2021"])
    assert "**Verdict" in pages["ozyurt2021"]
    assert "**Verdict" not in pages["ozcan2021"]
