import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import fisher_exact, mannwhitneyu, norm
from sklearn.neighbors import NearestCentroid

from covidlib.audit import audit, findings
from covidlib.cli import main
from covidlib.data import load_dataset, phantom_dataset, write_phantoms
from covidlib.data.facts import facts_of
from covidlib.evaluation import Folds, Protocol, evaluate
from covidlib.evaluation.association import p_of_fact, p_of_scores
from covidlib.results import read_table

SMALL = {"n_patients": 40, "size": 64}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("modality", ["xray", "ct"])
def test_a_planted_artefact_raises_the_alarm_and_disease_alone_does_not(modality, seed):
    marked, clean = (
        audit(phantom_dataset(modality=modality, seed=seed, artefact=a, **SMALL)) for a in (0.5, 0)
    )
    said = "Alarm: the classes can be told apart without the lungs, by border.\n  Next: "
    assert str(findings(marked)[0]).startswith(said)
    assert [finding.level for finding in findings(clean)] == ["No sign"]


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
    assert said.startswith("Alarm: sets of copies that cross the given splits: 1.")
    assert "No sign" not in said and "Too small to tell" in said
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


def test_a_view_that_goes_with_the_class_raises_the_alarm_and_says_by_how_much(tmp_path):
    table = write_phantoms(tmp_path, n_patients=26, images_per_patient=1, size=64)[:44]
    table["view"] = np.repeat(["AP", "PA", "AP", "PA"], [21, 5, 4, 14])  # as in Actualmed
    table["sex"] = ["M", "female", "F", "Male"] * 11
    table["age"] = [f"{age:03}Y" for age in range(30, 33)] + [""] * 41
    table.drop(columns=["path", "mask"]).to_csv(tmp_path / "t.csv", index=False)
    found = audit(load_dataset(tmp_path / "t.csv"))
    assert found.shortcuts() == ["view"]
    assert set(found.p_values.index) == {"border", "view", "sex"}
    assert findings(found)[0].level == "Alarm"
    assert "AP in 81% of covid, and in 22% of normal" in findings(found)[0].what


def test_ages_and_sexes_are_read_as_people_and_scanners_write_them():
    ages = ["006M", "2", "045Y", "45,5", "60-69", "70 years", "90+", ">89", "n/a", "adult"]
    facts = facts_of(pd.DataFrame({"age": ages, "sex": ["M", "male", "F", "", "Unknown"] * 2}))
    bands = ["0.5 to 2", "45 to 45.5", "60 to 70", "89 to 90", ""]
    assert facts["age"].tolist() == np.repeat(bands, 2).tolist()
    assert facts["sex"].tolist() == ["male", "male", "female", "", ""] * 2


def test_the_p_values_agree_with_scipys_where_those_apply():
    rng, labels = np.random.default_rng(0), np.repeat(["a", "b"], 30)
    scores = np.round(rng.normal(size=60) + (labels == "a"))
    rows = pd.DataFrame({"fold": 1, "group": range(60), "label": labels, "score_a": scores})
    theirs = mannwhitneyu(scores[:30], scores[30:], False, "greater", method="asymptotic").pvalue
    assert norm.isf(p_of_scores(rows)) * np.sqrt(2) == pytest.approx(norm.isf(theirs))
    assert p_of_scores(pd.concat([rows] * 5)) == pytest.approx(p_of_scores(rows))  # more slices
    values = pd.Series(np.repeat(["AP", "PA", "AP", "PA"], [19, 11, 10, 20]))
    exact = fisher_exact([[19, 11], [10, 20]]).pvalue
    assert p_of_fact(values, rows["label"], rows["group"]) == pytest.approx(exact, abs=0.01)


def test_cross_validated_scores_of_noise_are_seldom_significant():
    rng, labels, p_values = np.random.default_rng(0), np.repeat(["a", "b"], 12), []
    for _ in range(60):
        X, groups = rng.normal(size=(24, 20)), np.arange(24)
        outcome = evaluate({"": NearestCentroid()}, X, labels, groups, Protocol("", Folds(5)))[""]
        p_values.append(p_of_scores(outcome.predictions.rename(columns={"row": "group"})))
    assert np.mean(np.array(p_values) < 0.025) <= 0.05
