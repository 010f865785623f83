import shutil

import pytest
from PIL import Image

from covidlib.audit import audit
from covidlib.cli import main
from covidlib.data import load_dataset, phantom_dataset, write_phantoms
from covidlib.results import read_table

SMALL = {"n_patients": 40, "size": 64}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("modality", ["xray", "ct"])
def test_a_planted_artefact_raises_the_alarm_and_disease_alone_does_not(modality, seed):
    marked, clean = (
        audit(phantom_dataset(modality=modality, seed=seed, artefact=a, **SMALL)) for a in (0.5, 0)
    )
    assert marked.verdict == "Alarm: the classes can be told apart without the lungs, by border."
    assert not clean.shortcuts()


def test_another_file_format_in_one_class_raises_the_alarm(tmp_path):
    table = write_phantoms(tmp_path, classes=("x", "y", "z"), images_per_patient=1, **SMALL)
    for path in table["path"][table["label"] == "z"]:
        Image.open(path).copy().save(path, "BMP")
    assert audit(load_dataset(tmp_path)).shortcuts() == ["metadata"]


def test_the_report_lists_what_crosses_and_keeps_names_text_and_images_private(tmp_path, capsys):
    train = write_phantoms(
        tmp_path / "scans" / "train", classes=("<i>a", "=b"), n_patients=12, images_per_patient=1
    )
    write_phantoms(
        tmp_path / "scans" / "test",
        classes=("<i>a", "=b"),
        n_patients=2,
        images_per_patient=1,
        seed=1,
    )
    shutil.copy(train["path"][0], tmp_path / "scans" / "train" / "=b" / "{{ 7 * 7 }}<script>.png")
    Image.open(train["path"].iloc[-1]).resize((200, 180)).save(
        tmp_path / "scans" / "test" / "=b" / "again.jpg"
    )
    found = audit(load_dataset(tmp_path / "scans", strict=False))
    assert (found.crossing("set", "label"), found.crossing("set", "split")) == (1, 1)
    assert found.copies["exact"].sum() == 2
    command = ["audit", str(tmp_path / "scans"), "--out", str(tmp_path / "out")]
    assert main(command) == 0
    said = capsys.readouterr().out
    assert said.startswith("Sets of copies that cross the given splits: 1.")
    assert "Patient ids are missing" in said and "--positive" in said
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Patients in more than one split: unknown" in page
    assert "sensitivity" not in (tmp_path / "out" / "scores.csv").read_text()
    assert "{{ 7 * 7 }}&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script", "<i>", "http"))
    assert "only near-duplicates" in page
    assert page.count("<img") == 2  # the class means
    assert set(read_table(tmp_path / "out" / "scores.csv")["model"]) == {
        "majority",
        "metadata",
        "border",
    }
    assert "'=b" in (tmp_path / "out" / "duplicates.csv").read_text()
    assert main([*command, "--show-images"]) == 0
    assert (tmp_path / "out" / "report.html").read_text().count("<img") == 2 + len(found.copies)
