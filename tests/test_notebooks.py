"""Every notebook, executed as users execute it."""

import ast
import json
import re

import nbformat
import papermill
import pytest
from figure_search import figures_in, shown_images

from book._ext.chapters import is_stale
from covidlib.cli import main
from covidlib.cli.kernel import KERNEL_ARGUMENTS
from covidlib.data import load_dataset, write_phantoms
from covidlib.papers import load_paper, notebook_names, paper_names
from covidlib.papers.cells import present_cells, sealed_cells
from covidlib.report.verdicts import compare
from covidlib.results import RESULT_FILES, SUMMARIES, Run, select


def outputs(path):
    return [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("name", notebook_names())
def test_sources_hold_no_outputs_and_are_what_the_papers_facts_say(name):
    paper, values = load_paper(name), {}
    assert not outputs(paper.notebook)
    cells = nbformat.read(paper.notebook, 4).cells
    exec(next(c.source for c in cells if "parameters" in c.metadata.get("tags", [])), {}, values)
    assert values == paper.defaults()
    code = [ast.parse(cell.source) for cell in cells if cell.cell_type == "code"]
    names = [node for cell in code for node in ast.walk(cell) if isinstance(node, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    assert set(paper.open_points.settings) <= read
    assert present_cells(paper) == sealed_cells(paper), f"run `covidlib seal {name}`"


@pytest.mark.parametrize("name", notebook_names())
def test_quick_run_on_the_real_sample_shows_its_predictions_and_no_image(
    name, real_sample, tmp_path
):
    paper, executed = load_paper(name), tmp_path / "executed.ipynb"
    parameters = paper.published_with | {
        "profile": "quick",
        "n_jobs": 1,
        "folds": min(paper.defaults()["folds"], 3),
        "output_dir": str(tmp_path),
    }
    if name == "ayalew2022":  # that its networks learn is tested below
        parameters["epochs"] = 1
    papermill.execute_notebook(
        paper.notebook,
        executed,
        parameters,
        cwd=tmp_path,
        progress_bar=False,
        extra_arguments=list(KERNEL_ARGUMENTS),
    )
    run = Run.load(tmp_path)
    unscored = {"YOLO", "DINOLungsOnly", "DINOLungsCropped"}  # a gate, and two left to full runs
    assert set(paper.models) - unscored <= set(run.scores["model"])
    assert set(paper.protocols) - {"occlusion"} == set(run.scores["protocol"])
    assert not run.info["comparable"]
    assert name not in paper_names() or compare(run).empty
    assert not [output for output in outputs(executed) if output.get("name") == "stderr"]
    rows = select(run.predictions, model=paper.headline.model, task=paper.headline.task)
    rows = select(rows, protocol="leak_free")
    rows = select(rows, split=rows["split"].min())  # the folds, where there is a hold-out too
    if name == "shortcuts":  # its table is of all three classes
        rows = select(run.predictions, model="Baseline", protocol="leak_free", task="three_class")
    if name == "transfer":
        rows = select(run.predictions, model="Baseline", split="from_shenzhen_tb")
    is_right = rows["label"] == rows["predicted"]
    if name in ("leaks", "transfer"):  # their tables give balanced accuracy
        is_right = is_right.groupby(rows["label"]).mean()
    page = "".join(output.get("data", {}).get("text/html", "") for output in outputs(executed))
    model = "leak-free" if name == "own_model" else paper.headline.model  # it has but one
    cells = re.findall(rf"<td>{re.escape(model)}</td>.*?</tr>", page, re.DOTALL)
    shown = [float(number) for number in re.findall(r"<td>([\d.]+)", "".join(cells))]
    assert pytest.approx(100 * is_right.mean(), abs=0.051) in shown
    if name != "leaks":
        data = load_dataset(run.info["data"]["name"], sample=True)
        assert not shown_images(figures_in(executed), data)


# Budgets at which each method can learn, and no more.
LESION_BUDGETS = {
    "ozyurt2021": {"nca_iterations": 10, "max_features": 100},
    "ozcan2021": {"evaluations": 6},
    "narin2021": {"iterations": 3},
    "ayalew2022": {"epochs": 3},
    "gopatoti2022": {
        "iterations": 1,
        "population": 2,
        "epochs": 25,
        "splits": "folds",
        "segnet_epochs": 2,
        "lung_masks": "phantom",
    },
}


@pytest.mark.parametrize("name", paper_names())
def test_headline_pipeline_finds_a_planted_lesion_in_a_users_own_table(name, tmp_path):
    paper, sick = load_paper(name), "=$x$ <b>'lesion'"
    n_patients = {"gopatoti2022": 130, "ozcan2021": 20, "narin2021": 20}.get(name, 40)
    table = write_phantoms(
        tmp_path,
        modality=paper.modality,
        classes=("a", "b"),
        n_patients=n_patients,
        images_per_patient=1,
        lesion=2,
    )
    table["label"] = table["label"].map({"a": sick, "b": "007"})
    table["patient"] = "SECRET" + table["patient"]
    table[["file", "label", "patient"]].to_csv(tmp_path / "my scans.csv", sep=";", index=False)
    parameters = (
        paper.published_with
        | LESION_BUDGETS.get(name, {})
        | ({"folds": 2} if "folds" in paper.defaults() else {})
    )
    parameters |= {"dataset": tmp_path / "my scans.csv", "positive": sick, "n_jobs": 1}
    parameters |= {"models": paper.headline.model, "protocols": "leak_free"}
    options = [str(word) for pair in parameters.items() for word in ("-p", *pair)]
    assert main(["run", name, *options, "--out", str(tmp_path / "out")]) == 0
    folder = tmp_path / "out" / name
    run = Run.load(folder)
    scores = select(run.scores, metric="balanced_accuracy").set_index("model")
    assert scores["value"][paper.headline.model] > 0.8
    assert scores["low"][paper.headline.model] > 0.65
    assert scores["value"][paper.headline.model] > scores["high"]["border"]
    assert set(run.predictions["label"]) == {sick, "007"}
    page = (folder / f"{name}.ipynb").read_text()
    assert "SECRET" not in page + run.predictions.to_csv() + json.dumps(run.info)
    assert "<b>" not in "".join(
        o.get("data", {}).get("text/html", "") for o in outputs(folder / f"{name}.ipynb")
    )
    assert str(tmp_path.parent) not in page + run.predictions.to_csv() + json.dumps(run.info)
    assert {path.name for path in folder.glob("[!.]*")} == {
        *RESULT_FILES,
        SUMMARIES,
        f"{name}.ipynb",
    }
    assert not is_stale(paper, folder / f"{name}.ipynb")
