"""A reader's own model, through the book's tests."""

import re

import numpy as np
import pytest
from conftest import ROOT
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from covidlib import InputError
from covidlib.batches import Batch
from covidlib.cli import main
from covidlib.cli.grids import read_grid
from covidlib.cli.jobs import _is_done
from covidlib.data import write_phantoms
from covidlib.evaluation import Folds, Protocol, evaluate
from covidlib.features import HOG
from covidlib.report.conclusions import sentences
from covidlib.results import Run, grid_folders, select
from covidlib.study import assess, built_by

MANUAL = (ROOT / "book" / "manual" / "own-model.md").read_text()
EXAMPLES = [c for c in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "def build" in c]


def scans(folder, **dials):
    table = write_phantoms(folder, **{"n_patients": 30, "size": 128} | dials)
    table[["file", "label", "patient"]].to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def said_of(model, dataset, folder, **parameters):
    options = {"output_dir": folder / "out", "n_jobs": 1, "lung_masks": "none", "size": 128}
    return " ".join(sentences(assess(model, dataset, **options | parameters)))


def test_a_model_that_only_recognises_patients_is_told_so(tmp_path):
    recalling = make_pipeline(HOG(), KNeighborsClassifier(1))
    said = said_of(recalling, scans(tmp_path / "s", lesion=0), tmp_path)
    assert "cannot be told from chance" in said
    assert "it flatters the model" in said
    assert "the model recognises patients" in said


def test_a_model_that_reads_a_marker_is_told_so(tmp_path):
    marked = scans(tmp_path / "s", lesion=0, artefact=1, images_per_patient=1)
    clean = scans(tmp_path / "away", lesion=0, images_per_patient=1, seed=1)
    options = {"external_dataset": clean, "lung_masks": "phantom", "profile": "quick"}
    said = said_of(LogisticRegression(), marked, tmp_path, **options)
    assert "does not clearly beat it" in said
    assert "something outside them gives the class away" in said
    assert "does not transfer" in said


@pytest.mark.parametrize("example", EXAMPLES, ids=["pipeline", "fine-tuning"])
def test_the_manuals_examples_find_a_planted_lesion(example, tmp_path):
    (tmp_path / "mine.py").write_text(example)
    model = built_by(f"{tmp_path / 'mine.py'}:build", seed=0)
    dataset = scans(tmp_path / "s", lesion=2, images_per_patient=1)
    said = said_of(model, dataset, tmp_path, protocols="leak_free", folds=2, size=64)
    assert "The model beats it" in said


def test_a_grid_of_seeds_ends_in_a_summary_and_follows_an_edit(tmp_path, capsys):
    scans(tmp_path / "s", n_patients=8, size=64)
    source = "from sklearn.ensemble import ExtraTreesClassifier\n"
    (tmp_path / "mine.py").write_text(f"{source}def build(): return ExtraTreesClassifier(1)")
    (tmp_path / "grid.yaml").write_text(
        "papers: own_model\ndatasets: s/t.csv\nseeds: [0, 1]\n"
        "settings: {builder: 'mine.py:build', protocols: leak_free, folds: 2, n_jobs: 1}"
    )
    out = tmp_path / "out"
    assert main(["run", str(tmp_path / "grid.yaml"), "--out", str(out)]) == 0
    (summary,) = Batch.load(out).summary.itertuples()
    rows = [select(Run.load(folder).predictions, model="Model") for folder in grid_folders(out)]
    accuracies = [(own["label"] == own["predicted"]).mean() for own in rows]
    assert summary.seeds == 2
    assert summary.balanced_accuracy == pytest.approx(np.mean(accuracies))
    assert summary.balanced_accuracy_sd == pytest.approx(np.std(accuracies, ddof=1), abs=1e-6)
    assert f"{100 * np.mean(accuracies):.1f} ± " in capsys.readouterr().out
    assert (out / "summary.png").read_bytes().startswith(b"\x89PNG")
    shared = [path for path in out.rglob("*") if path.is_file()]
    assert not [path for path in shared if str(tmp_path).encode() in path.read_bytes()]
    job = read_grid(tmp_path / "grid.yaml", {})[0]
    assert _is_done(job, out)
    (tmp_path / "mine.py").write_text(f"{source}def build(): return ExtraTreesClassifier(2)")
    assert not _is_done(job, out)


@pytest.mark.parametrize(
    ("builder", "cause"),
    [("mine.py", "FILE.py:FUNCTION"), ("absent.py:build", "no file or module")],
)
def test_a_bad_builder_is_refused_before_any_work(builder, cause, tmp_path, capsys):
    assert main(["run", "own_model", "-p", "builder", builder, "--out", str(tmp_path)]) == 1
    assert cause in capsys.readouterr().err


def test_what_is_no_classifier_is_refused(tmp_path):
    with pytest.raises(InputError, match="and not PCA"):
        assess(PCA(), "phantom", profile="quick", output_dir=tmp_path)


def test_a_builder_beside_a_model_is_refused():
    with pytest.raises(InputError, match="builder: leave it out"):
        assess(LogisticRegression(), "phantom", builder="mine.py:build")


@pytest.mark.parametrize(
    "step",
    [
        SMOTE(k_neighbors=2, random_state=0),
        FeatureUnion([("a", PCA(2)), ("b", "passthrough")], transformer_weights={"a": 9}),
        FeatureUnion([("a", StandardScaler()), ("b", "drop")]),
        FunctionTransformer(lambda X: X**2),
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_pipeline_predicts_what_it_would_by_itself(step):
    X, labels = np.random.default_rng(0).normal(size=(40, 4)), np.repeat(["a", "b"], [12, 28])
    pipeline, protocol = make_pipeline(step, LogisticRegression()), Protocol("", Folds(2))
    rows = evaluate({"": pipeline}, X, labels, np.arange(40), protocol)[""].predictions
    test, train = (rows[rows["fold"] == fold] for fold in (1, 2))
    expected = pipeline.fit(X[train["row"]], train["label"]).predict_proba(X[test["row"]])
    assert test["score_a"].to_numpy() == pytest.approx(expected[:, 0])
