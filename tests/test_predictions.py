"""`covidlib audit --predictions`."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from covidlib import InputError
from covidlib.audit import audit, findings
from covidlib.audit.predictions_file import read_predictions
from covidlib.cli import main
from covidlib.data import load_dataset, write_phantoms
from covidlib.results import read_table, select


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Thirty patients a class, two images each, and a fairly good model's scores."""
    folder = tmp_path_factory.mktemp("scans")
    table, rng = write_phantoms(folder, n_patients=30, size=64), np.random.default_rng(0)
    table["patient"] = "SECRET" + table["patient"]
    table["view"], table["age"] = rng.choice(["AP", "PA"], 120), rng.integers(20, 90, 120)
    table.drop(columns=["path", "mask"]).to_csv(folder / "labels.csv", index=False)
    logits = rng.normal(size=120) + np.where(table["label"] == "covid", 1, -1)
    return table.assign(score=(1 / (1 + np.exp(-logits))).round(6), labels=folder / "labels.csv")


@pytest.fixture(scope="module")
def data(table):
    return load_dataset(table["labels"][0])


def saved(rows, folder, **options):
    rows.to_csv(folder / "p.csv", index=False, **options)
    return folder / "p.csv"


def test_the_scores_are_scikit_learns_and_crossings_are_left_out(table, tmp_path, capsys):
    is_test = (table.index % 6 < 2) | (table.index % 6 == 2)  # whole patients, and half of others
    rows = table[["file", "score"]].assign(split=np.where(is_test, "Test", "training"))
    out = tmp_path / "out"
    command = ["audit", str(table["labels"][0]), "--out", str(out)]
    assert main([*command, "--predictions", str(saved(rows, tmp_path))]) == 0
    said = capsys.readouterr().out
    assert said.startswith("Alarm: 20 of the 60 scored images cross the split: 20 by patient.")
    scores = select(read_table(out / "scores.csv"), model="predictions")
    found = scores.set_index(["protocol", "stratum", "metric"])["value"]
    for protocol, stratum, own in [
        ("as_given", "", table[is_test]),
        ("without_crossings", "", table[table.index % 6 < 2]),
        ("as_given", "AP", table[is_test & (table["view"] == "AP")]),
    ]:
        truth = own["label"] == "covid"
        assert found[protocol, stratum, "auc"] == pytest.approx(roc_auc_score(truth, own["score"]))
        balanced = balanced_accuracy_score(truth, own["score"] >= 0.5)
        assert found[protocol, stratum, "balanced_accuracy"] == pytest.approx(balanced)
    brier = brier_score_loss(table["label"][is_test] == "covid", table["score"][is_test])
    assert found["as_given", "", "brier"] == pytest.approx(brier)
    assert found["as_given", "", "auc_minus_majority"] == pytest.approx(
        found["as_given", "", "auc"] - 0.5
    )
    assert set(scores["by"]) == {"", "view", "age"}
    assert set(read_table(out / "crossings.csv")["file"]) == set(table["file"][2::6])
    assert (out / "report.html").read_text().count('class="curve"') == 2
    for path in out.glob("[!.]*"):
        assert "SECRET" not in path.read_text() and str(tmp_path) not in path.read_text()
    assert main(command) == 0
    assert not (out / "crossings.csv").exists()


FORMS = {
    "another machine's paths": lambda r: r.assign(
        file="C:\\x\\" + r["file"].str.replace("/", "\\")
    ),
    "names alone": lambda r: r.assign(file=r["file"].str.extract(r"/(.*)\.png")[0].str.upper()),
    "other headers": lambda r: r.rename(columns={"file": "Image Path", "score": "Probability"}),
    "decimal commas": lambda r: r.assign(score=r["score"].map("{:f}".format).str.replace(".", ",")),
    "percentages": lambda r: r.assign(score=r["score"].map("{:.4%}".format)),
    "a score per class": lambda r: r[["file"]].assign(p_COVID=r["score"], p_normal=1 - r["score"]),
    "classes as headers": lambda r: r[["file"]].assign(normal=1 - r["score"], covid=r["score"]),
    "yes and no": lambda r: r.assign(pred=np.where(r["score"] >= 0.5, "Positive", "negative")),
    "repeated rows": lambda r: pd.concat([r, r.head(3)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_predictions(form, table, data, tmp_path):
    rows = table[["file", "score"]]
    clean = read_predictions(saved(rows, tmp_path), data, "covid").tested
    path = saved(FORMS[form](rows), tmp_path, sep=";", encoding="utf-8-sig")
    columns = ["row", "label", "predicted", "score_covid"]
    found = read_predictions(path, data, "covid").tested
    pd.testing.assert_frame_equal(found[columns], clean[columns])


def answers(rows):
    return np.where(rows["score"] > 0.5, "covid", "normal")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r[["file"]].assign(guess=1), "It needs `file`, and `score`"),
        (lambda r: r.assign(score=r["score"].mask(r.index == 5)), "no number for covid/"),
        (lambda r: r.assign(file="x" + r["file"]), "none of its files"),
        (lambda r: r[["file"]].assign(predicted=[0, 1] * 60), "Write the classes' names"),
        (lambda r: r.assign(predicted=answers(r), score=abs(r["score"] - 0.5) + 0.5), "confidence"),
        (lambda r: r.assign(predicted=answers(r), score=1 - r["score"]), "does not rise"),
        (lambda r: r.assign(label=answers(r)), "call it `predicted`"),
        (lambda r: r.rename(columns={"score": "score_normal"}), "no score for covid"),
        (lambda r: pd.concat([r, r.assign(score=0.1)]), "different predictions for"),
        (lambda r: r.assign(split="mine"), "Write train, val or test"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(change, cause, table, data, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_predictions(saved(change(table[["file", "score"]]), tmp_path), data, "covid")


def test_a_name_in_two_classes_is_never_guessed(tmp_path):
    for row in write_phantoms(tmp_path / "s", n_patients=1, size=64).itertuples():
        row.path.rename(row.path.with_name(f"{row.Index % 2}.png"))
    data, rows = load_dataset(tmp_path / "s"), pd.DataFrame({"file": ["0.png"], "score": [0.3]})
    with pytest.raises(InputError, match=r"could be covid/0\.png or normal/0\.png"):
        read_predictions(saved(rows, tmp_path), data, "covid")


def test_missing_and_unknown_files_are_named(table, data, tmp_path):
    rows = table[["file", "score"]].assign(fold=table.index // 2 % 3)
    rows.loc[:1, "file"] = ["/home/me/covid/gone.png", "normal/" + table["path"][1].name]
    said = "\n".join(map(str, findings(audit(data, predictions=saved(rows, tmp_path)))))
    assert "2 files of p.csv are not in the dataset, and were not scored: covid/gone.png, " in said
    assert f"2 images have no prediction: {table['file'][0]}, {table['file'][1]}." in said
    assert "Alarm" not in said and "/home" not in said


@pytest.mark.parametrize(
    ("columns", "present", "absent"),
    [
        (lambda r: {"predicted": answers(r)}, "accuracy", "auc"),
        (lambda r: {"score": 100 * r["score"]}, "auc", "accuracy"),
        (lambda r: {"score": r["score"] - 0.5, "fold": r["patient"]}, "auc", "brier"),
    ],
)
def test_only_what_a_file_allows_is_scored(columns, present, absent, table, data, tmp_path):
    rows = table[["file"]].assign(**columns(table))
    scores = audit(data, predictions=saved(rows, tmp_path)).predictions.overall()
    truth = table["label"] == "covid"
    expected = {
        "accuracy": (answers(table) == table["label"]).mean(),
        "auc": roc_auc_score(truth, table["score"]),
    }
    assert select(scores, metric=present)["value"].item() == pytest.approx(expected[present])
    assert not scores["metric"].str.contains(absent).any()


def test_a_test_set_half_copied_from_training_is_the_first_thing_said(tmp_path, capsys):
    small = {"images_per_patient": 1, "size": 128}
    train = write_phantoms(tmp_path / "s" / "train", n_patients=26, **small)
    test = write_phantoms(tmp_path / "s" / "test", n_patients=4, seed=1, **small)
    copied = train.groupby("label").head(4)
    for row in copied.itertuples():
        shutil.copy(row.path, tmp_path / "s" / "test" / row.file)
    rows = pd.concat([test.assign(score=0.6), copied.assign(score=copied["label"] == "covid")])
    rows = rows.assign(file="test/" + rows["file"], score=rows["score"].astype(float))
    options = ["--predictions", str(saved(rows[["file", "score"]], tmp_path))]
    assert main(["audit", str(tmp_path / "s"), *options, "--out", str(tmp_path / "out")]) == 0
    said = capsys.readouterr().out
    assert said.startswith("Alarm: sets of copies that cross the given splits: 8.")
    assert "8 of the 16 scored images cross the split: 8 by copy." in said
    assert "Without them: balanced accuracy 50.0 (" in said
    assert "No sign" not in said and "no prediction" not in said
