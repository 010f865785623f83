import pytest
from sklearn.pipeline import make_pipeline

from covidlib._core.errors import InputError
from covidlib.data import write_phantoms
from covidlib.evaluation import Folds, Protocol
from covidlib.features import PyramidFeatures
from covidlib.models import KNN
from covidlib.report import figures, tables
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
    figures.ladder(run)
    assert "only near-duplicates" in shown[0]
    assert "patient overlap unknown" in shown[1]
    assert "verdict" not in shown[2]
    assert set(run.scores["task"]) == {"multi_class", "covid_vs_rest"}
