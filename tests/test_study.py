import pytest
from conftest import ROOT
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from covidlib._core.errors import InputError
from covidlib.data import write_phantoms
from covidlib.evaluation import Folds, Protocol
from covidlib.features import PyramidFeatures
from covidlib.models import KNN
from covidlib.report import figures, tables
from covidlib.report.style import collected
from covidlib.report.wording import task_words
from covidlib.results import Run, select
from covidlib.study import Study

PIPELINES = {"DNN": make_pipeline(PyramidFeatures(), KNN())}


def study_of(folder, **parameters):
    usual = {"dataset": folder / "home", "output_dir": folder / "out", "folds": 2, "n_jobs": 1}
    return Study("ozyurt2021", usual | parameters)


@pytest.mark.parametrize(("paper", "n_images"), [("ozcan2021", 12_001), ("ayalew2022", 5_001)])
def test_too_many_images_are_refused_before_any_is_read(paper, n_images, tmp_path):
    rows = (f"absent{number}.png,covid" for number in range(n_images))
    (tmp_path / "t.csv").write_text("\n".join(["file,label", *rows]))
    with pytest.raises(InputError, match="at most 12,000"):
        Study(paper, {"dataset": tmp_path / "t.csv"})


def test_a_frozen_pipeline_scores_a_hospitals_images_less_their_overlap(tmp_path):
    home = write_phantoms(tmp_path / "home", classes=("covid", "a", "b"), n_patients=4)
    away = write_phantoms(tmp_path / "away", classes=("Positive", "clear"), n_patients=6, seed=1)
    away["path"][0].write_bytes(home["path"][0].read_bytes())
    away.assign(view=["AP", "PA"] * 12).drop(columns="path").to_csv(tmp_path / "away" / "t.csv")
    study = study_of(tmp_path, external_dataset=tmp_path / "away" / "t.csv")
    study.evaluate(PIPELINES, Protocol("external", study.external))
    study.finish()
    run = Run.load(tmp_path / "out")
    rows = select(run.predictions, model="DNN")
    assert set(rows["file"]) == set(
        away["file"][2:]
    )  # the copy goes, with its patient's other image
    assert rows.groupby("kind")["label"].first().to_dict() == {
        "Positive": "covid",
        "clear": "not_covid",
    }
    assert set(rows["task"]) == {"covid_vs_rest"}
    assert set(run.strata["stratum"]) == {"AP", "PA"}


def test_an_external_set_that_is_the_training_set_is_refused(tmp_path):
    write_phantoms(tmp_path / "home", n_patients=2, size=64)
    with pytest.raises(InputError, match=r"8 images .* share a picture"):
        study_of(tmp_path, external_dataset=tmp_path / "home")


def test_without_patient_ids_the_output_says_so_and_gives_no_verdict(tmp_path, monkeypatch):
    write_phantoms(tmp_path / "home", classes=("covid", "a", "b", "c"), n_patients=3, size=64)
    study, shown = study_of(tmp_path), []
    for name in ("as_published", "leak_free"):
        study.evaluate(PIPELINES, Protocol(name, Folds(2)))
    run = study.finish()
    monkeypatch.setattr(
        tables, "show_table", lambda table, note: shown.append(table.to_csv() + note)
    )
    tables.describe(study.data)
    tables.scores(run, protocol="leak_free")
    tables.beside(run, "Table 1")
    with collected() as pictures:
        figures.ladder(run)
    assert "DNN under each protocol" in pictures[0][1]
    assert task_words(run, "covid_vs_rest") == "COVID-19 against the rest"
    run.info["positive"] = "a"
    assert task_words(run, "covid_vs_rest") == "a against the rest"
    assert "only near-duplicates" in shown[0]
    assert "patient overlap unknown" in shown[1]
    assert "verdict" not in shown[2]
    assert set(run.scores["task"]) == {"multi_class", "covid_vs_rest"}


def test_the_ladder_draws_each_protocols_score_on_its_rung(monkeypatch):
    run, drawn = Run.load(ROOT / "results" / "ozyurt2021"), []
    save = Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: drawn.append(f) or save(f, *a, **k))
    figures.ladder(run)
    axis = drawn[0].axes[0]
    rungs = [label.get_text() for label in axis.get_yticklabels()]
    dots = {rungs[d.get_ydata()[0]]: d.get_xdata()[0] for d in axis.lines if d.get_marker() in "oD"}
    rows = select(run.predictions, model="DNN")
    accuracy = (rows["label"] == rows["predicted"]).groupby(rows["protocol"]).mean()
    assert dots == pytest.approx(
        {
            "reported": 0.9584,
            "as published": accuracy["as_published"],
            "leak-free": accuracy["leak_free"],
            "external": accuracy["external"],
        }
    )


def test_a_classifier_with_no_warm_start_is_skipped_where_weights_carry_over(tmp_path):
    write_phantoms(tmp_path / "home", n_patients=3, size=64)
    study, swapped = study_of(tmp_path), {"DNN": make_pipeline(PyramidFeatures(), SVC())}
    study.evaluate(swapped, Protocol("weights_carried_over", Folds(2), carry_over=True))
    study.evaluate(swapped, Protocol("leak_free", Folds(2)))
    run = study.finish()
    assert set(run.scores["protocol"]) == {"leak_free"}
    assert "Skipped weights_carried_over for DNN: SVC has no warm_start." in run.info["notes"]


@pytest.mark.parametrize(
    ("label", "metric"), [("COVID-19", "sensitivity"), ("healthy", "specificity"), ("sick", None)]
)
def test_an_external_set_of_one_class_gets_one_metric(label, metric, tmp_path):
    write_phantoms(tmp_path / "home", n_patients=3, size=64)
    write_phantoms(tmp_path / "away", classes=(label,), n_patients=3, size=64, seed=1)
    if metric is None:
        with pytest.raises(InputError, match="external_dataset: it is unclear"):
            study_of(tmp_path, external_dataset=tmp_path / "away")
        return
    study = study_of(tmp_path, external_dataset=tmp_path / "away")
    study.evaluate(PIPELINES, Protocol("external", study.external))
    assert set(study.finish().scores["metric"]) == {metric}


@pytest.mark.parametrize(
    ("ids", "spaces", "n_kept"),
    [
        ("{}", ("null", "null"), 6),
        ("{}", ("ulm", "ulm"), 4),
        ("MRN40050{}", ("null", "null"), 4),
        ("MRN40050{}", ("ulm", "bonn"), 6),
    ],
)
def test_ids_are_shared_only_within_one_id_space(ids, spaces, n_kept, tmp_path):
    numbers = {"home": [1, 2, 3, 4, 5, 6], "away": [1, 7, 8, 6, 9, 0]}
    for seed, (name, space) in enumerate(zip(numbers, spaces, strict=True)):
        table = write_phantoms(
            tmp_path / name, n_patients=3, images_per_patient=1, size=64, seed=seed
        )
        table.assign(patient=list(map(ids.format, numbers[name]))).to_csv(tmp_path / name / "t.csv")
        (tmp_path / name / "d.yaml").write_text(f"table: t.csv\nid_space: {space}")
    study = study_of(
        tmp_path, dataset=tmp_path / "home/d.yaml", external_dataset=tmp_path / "away/d.yaml"
    )
    assert len(study.external.dataset) == n_kept
    assert study.external.dataset.name == "d.yaml (external)"
