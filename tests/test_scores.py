import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from covidlib.evaluation import paired_difference
from covidlib.evaluation.metrics import score_result
from covidlib.report.tables import signed
from covidlib.results import read_table, write_table


def result(n=300, classes="abc", skill=0.7, seed=0, copies=1):
    rng = np.random.default_rng(seed)
    label, guess = rng.choice(list(classes), (2, n))
    predicted = np.where(rng.random(n) < skill, label, guess)
    rows = pd.DataFrame({"label": label, "predicted": predicted, "group": np.arange(n)})
    rows = rows.assign(fold=np.arange(n) % 3, score_a=((predicted == "a") + rng.random(n)).round(1))
    return pd.concat([rows] * copies, ignore_index=True)


def scored(rows, **options):
    return score_result(rows, "a", **options).set_index("metric")


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_values_equal_scikit_learn(classes):
    rows = result(classes=classes)
    y, guess = rows["label"], rows["predicted"]
    sensitivity, specificity = metrics.recall_score(
        y == "a", guess == "a", labels=[1, 0], average=None
    )
    expected = {
        "accuracy": metrics.accuracy_score(y, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": metrics.precision_score(y == "a", guess == "a"),
        "f1": metrics.f1_score(y == "a", guess == "a"),
        "f1_b": metrics.f1_score(y == "b", guess == "b"),
        "macro_f1": metrics.f1_score(y, guess, average="macro"),
        "macro_precision": metrics.precision_score(y, guess, average="macro"),
        "macro_specificity": np.mean([metrics.recall_score(y != c, guess != c) for c in classes]),
        "reweighted_accuracy": 0.1 * sensitivity + 0.9 * specificity,
        "auc": np.mean(
            [
                metrics.roc_auc_score(f["label"] == "a", f["score_a"])
                for _, f in rows.groupby("fold")
            ]
        ),
    }
    assert scored(rows, prevalence=0.1)["value"][list(expected)].to_dict() == pytest.approx(
        expected
    )


def test_ozyurts_confusion_matrix_gives_his_table_4():
    cells = {("a", "a"): 330, ("a", "b"): 19, ("b", "a"): 12, ("b", "b"): 385}
    rows = pd.DataFrame(
        [pair for pair, n in cells.items() for _ in range(n)], columns=["label", "predicted"]
    )
    values = scored(rows.assign(group=range(746), fold=1, score_a=0.0))["value"]
    names = ["accuracy", "f1_a", "f1_b", "macro_f1", "g_mean", "balanced_accuracy"]
    assert values[names].tolist() == pytest.approx(
        [0.9584, 0.9552, 0.9613, 0.9583, 0.9576, 0.9577], abs=1e-4
    )


@pytest.mark.parametrize("skill", [0.5, 0.98, 1])
def test_intervals_are_never_narrower_than_wilsons(skill):
    rows = result(skill=skill)
    table, right = scored(rows), rows["label"] == rows["predicted"]
    for metric, hits in {"accuracy": right, "sensitivity": right[rows["label"] == "a"]}.items():
        low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        assert table["low"][metric] <= low + 1e-9
        assert table["high"][metric] >= high - 1e-9
    assert (table["low"].drop("auc") < table["value"].drop("auc")).all()


def test_copies_of_an_image_do_not_narrow_the_interval():
    once, ten_times = (scored(result(copies=n)).loc["accuracy"] for n in (1, 10))
    assert ten_times["high"] - ten_times["low"] > 0.85 * (once["high"] - once["low"])


def test_intervals_cover_the_truth_95_times_in_100():
    tables = [
        scored(result(60, "ab", 0.6, seed, copies=3)).loc["balanced_accuracy"]
        for seed in range(150)
    ]
    assert 0.9 <= np.mean([row["low"] <= 0.8 <= row["high"] for row in tables]) <= 0.99


def test_pairing_sees_a_small_consistent_gain():
    worse = result()
    better = worse.assign(predicted=worse["predicted"].mask(worse.index < 50, worse["label"]))
    gap, low, high = paired_difference(better, worse, "accuracy", "a")
    assert gap == pytest.approx((better["predicted"] != worse["predicted"]).mean())
    assert 0 < low < gap < high
    assert scored(better)["low"]["accuracy"] < scored(worse)["high"]["accuracy"]


@pytest.mark.parametrize(("label", "metric"), [("a", "sensitivity"), ("b", "specificity")])
@pytest.mark.parametrize("skill", [0.5, 1])
def test_one_class_gets_one_metric(label, metric, skill):
    rows = result(classes="ab", skill=skill).query("label == @label")
    assert scored(rows)["value"].to_dict() == {metric: (rows["predicted"] == label).mean()}


def test_names_stay_text_in_csv(tmp_path):
    names = ["=1+1", "+x", "-2", "@a", "'quoted", "007", "NA", 'a,"b"', "é\nx", ""]
    table = pd.DataFrame({"file": names, "value": -0.5})
    write_table(table, tmp_path / "t.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), table)
    assert not pd.read_csv(tmp_path / "t.csv")["file"].str.match("[=+@-]").any()


def test_an_interval_that_barely_includes_zero_says_so():
    assert signed(0.052, -0.0008, 0.103, "", metric="auc") == "+0.05 (−0.00\xa0to\xa0+0.10)"
