"""The parts of the transfer study, on planted signals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from covidlib import InputError
from covidlib.data import joined, phantom_dataset
from covidlib.evaluation import Confounded, Protocol, evaluate
from covidlib.evaluation.thresholds import with_local_threshold
from covidlib.features import Pixels
from covidlib.imaging import Resize
from covidlib.models import KnownLungs
from covidlib.results import select
from covidlib.study import TransferStudy, borrow, borrowing
from covidlib.study.records import _four_digits
from covidlib.study.transfer import cases_and_controls, matched_by

SIZES = [287, 279, 58, 80]
LABELS = np.repeat(["case", "control", "case", "control"], SIZES)
IS_FIRST = np.repeat([True, True, False, False], SIZES)
PATIENTS = np.arange(len(LABELS))


def test_the_link_changes_who_is_drawn_and_nothing_else():
    splits = {
        link: Confounded(link, PATIENTS[IS_FIRST], "case").split(LABELS, PATIENTS, 3)[0]
        for link in (0, 0.5, 1)
    }
    for link, parts in splits.items():
        assert {part: len(rows) for part, rows in parts.items()} == {
            "train": 96, "home": 44, "test": 44, "swapped": 44,
        }  # fmt: skip
        assert np.array_equal(parts["test"], splits[0]["test"])
        for part, sign in {"train": 1, "home": 1, "test": 0, "swapped": -1}.items():
            correlation = np.corrcoef(LABELS[parts[part]] == "case", IS_FIRST[parts[part]])[0, 1]
            assert correlation == pytest.approx(sign * link, abs=0.05)
            assert part == "train" or not set(parts[part]) & set(parts["train"])


def test_a_model_of_the_hospital_is_perfect_at_home_and_always_wrong_when_swapped():
    splitter = Confounded(1, PATIENTS[IS_FIRST], "case")
    protocol = Protocol("confounded", splitter, parts=splitter.parts)
    outcome = evaluate(
        {"": LogisticRegression()}, IS_FIRST[:, None] * 1.0, LABELS, PATIENTS, protocol
    )
    rows = outcome[""].predictions
    accuracy = (rows["label"] == rows["predicted"]).groupby(rows["part"]).mean()
    assert accuracy.to_dict() == {"home": 1, "test": 0.5, "swapped": 0}


def test_a_local_threshold_undoes_a_shift_and_is_not_tested_on_its_own_patients():
    labels, groups = np.repeat(["case", "control"], 100), np.arange(200) // 2
    scores = np.random.default_rng(0).normal(size=200) + 4 * (labels == "case") + 50
    rows = pd.DataFrame({"row": range(200), "label": labels, "score_case": scores})
    found = with_local_threshold(rows.assign(predicted="case"), groups, "case", 10, seed=0)
    assert (found["label"] == found["predicted"]).mean() > 0.95
    assert (found.groupby("fold").size() == 200 - 2 * 20).all()


def test_sure_probabilities_keep_their_order_when_saved():
    scores = 1 / (1 + np.exp(-np.linspace(-25, 25, 200)))
    assert (np.diff([_four_digits(score) for score in scores]) > 0).all()


def test_matching_removes_the_link_with_the_view_and_keeps_the_size():
    data = phantom_dataset(n_patients=20, images_per_patient=1, size=64)
    data = replace(data, table=data.table.assign(view=np.repeat(["AP", "PA"] * 2, [15, 5, 6, 14])))
    matched, drawn = matched_by("view", data, seed=0)
    counts = pd.crosstab(matched.table["view"], matched.table["label"])
    assert counts.to_numpy().tolist() == [[6, 6], [5, 5]]
    assert drawn.table["label"].value_counts().tolist() == [11, 11]


def test_a_draw_takes_whole_patients_and_joined_sets_keep_theirs_apart():
    data = phantom_dataset(n_patients=10, size=64)
    few = data.some(5, seed=0)
    assert few.table.groupby(["label", "patient"]).size().tolist() == [2] * 6
    assert joined("both", [data, replace(few, name="few")]).table["group"].nunique() == 26


def test_known_lungs_keep_the_masks_pixels_alone():
    table = phantom_dataset(n_patients=1, size=64).table
    masks = dict(zip(table["path"], table["mask"], strict=True))
    whole, lungs = Resize(64).transform(table["path"]), Resize(64).transform(table["mask"]) > 0
    assert np.array_equal(KnownLungs(masks, [Resize(64)]).transform(table["path"]), whole * lungs)
    cropped = KnownLungs(masks, [Resize(64)], "cropped").transform(table["path"])
    assert cropped[:, [0, -1]].any(axis=2).all() and cropped[:, :, [0, -1]].any(axis=1).all()


@pytest.fixture
def study(tmp_path):
    options = {"dataset": "phantom", "profile": "quick", "n_jobs": 1, "output_dir": tmp_path}
    return TransferStudy("transfer", options)


def test_each_test_set_is_scored_by_itself_less_what_training_has(study):
    home, away = study.hospitals
    marked = phantom_dataset("marked", n_patients=8, lesion=0, artefact=1, seed=5)
    marked = cases_and_controls(marked, "covid")
    unmarked = replace(marked.subset(marked.labels == "control"), name="seen before")
    model = {"Baseline": make_pipeline(Pixels(), LogisticRegression())}
    study.across(model, "across_sets", marked, [unmarked, away, home.subset(home.labels == "case")])
    scores = select(study.finish().scores, model="Baseline", split="from_marked")
    found = scores.set_index(["dataset", "metric"])["value"]
    assert set(scores["dataset"]) == {away.name, home.name}
    assert found[home.name].to_dict() == {"sensitivity": 0}  # no marker, so no case
    assert found[away.name, "balanced_accuracy"] == 0.5


def test_a_borrowed_method_has_the_papers_settings_and_refuses_an_edit(study, monkeypatch):
    network = borrow(study, "ozyurt2021").pipelines["DNN"][-1]
    assert network.hidden_layers == (270, 150, 50)
    monkeypatch.setattr(borrowing, "sealed_cells", lambda paper: [])
    with pytest.raises(InputError, match="covidlib seal ozyurt2021"):
        borrow(study, "ozyurt2021")
