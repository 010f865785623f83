"""A study with many training sets and many test sets, of more than one disease."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from covidlib._core.errors import InputError
from covidlib._core.timing import ledger
from covidlib.data.dataset import Dataset, joined
from covidlib.evaluation import External, Folds, Protocol
from covidlib.evaluation.thresholds import with_local_threshold
from covidlib.study.anatomy import mask_files
from covidlib.study.study import Study

CASE, CONTROL = "case", "control"


class TransferStudy(Study):
    """A `Study` in whose results the class of interest is ``case``, whatever the disease.

    Attributes
    ----------
    hospitals : list of Dataset
        The study's dataset and its external one, as cases and controls.
    masks : dict
        The true lung mask of each of their images; empty for a user's own.
    """

    def __init__(self, paper: str, parameters: Mapping[str, Any]) -> None:
        super().__init__(paper, parameters)
        if not self.external or len(self.external.dataset.classes) < 2:
            raise InputError("external_dataset: name a second hospital, with cases and controls.")
        both = [(self.data, self.positive), (self.external.dataset, self.external.positive)]
        self.hospitals = [cases_and_controls(self.few(data), positive) for data, positive in both]
        self.masks = self._true_masks()
        self.positive = self._records.positive = CASE

    def few(self, data: Dataset, per_class: int = 6) -> Dataset:
        """The dataset; but under the quick profile only so many images of each class."""
        return data.some(per_class, self.settings.seed) if self.quick else data

    def across(
        self,
        pipelines: Mapping[str, Any],
        protocol_name: str,
        training: Dataset,
        tests: Sequence[Dataset],
        local_patients: int = 0,
    ) -> None:
        """Train once, and test frozen on each of `tests`, less what it shares with `training`.

        With `local_patients`, each model is recorded as ``<name>+Local``, with its threshold set
        on so many cases and as many controls of the test set.
        """
        # All are predicted, and what is shared goes afterwards. Every training set then asks for
        # the same images' features, and finds them in the cache.
        tested = joined("tests", tests)
        split = External(tested, CASE, is_apart=True, name=f"from_{training.name}")
        protocol = Protocol(protocol_name, split)
        wanted = self._wanted(pipelines, protocol, training.labels)
        if not wanted:
            return
        with ledger(self._costs):
            is_shared = tested.overlap_with(training)
        for model, outcome in self._outcomes(wanted, protocol, training.labels, training).items():
            rows = outcome.predictions[~is_shared]
            if local_patients and model in wanted:
                groups, seed = tested.groups[rows["row"]], self.settings.seed
                rows = with_local_threshold(rows, groups, CASE, local_patients, seed)
                model = f"{model}+Local"
            outcome = outcome._replace(predictions=rows.reset_index(drop=True))
            self._records.add(model, protocol, outcome, training)

    def best_at_home(self, pipelines: Mapping[str, Any], hospital: Dataset) -> str:
        """The name of the pipeline with the highest AUC over the hospital's own folds."""
        protocol = Protocol("leak_free", Folds(self.settings.folds))
        outcomes = self._outcomes(pipelines, protocol, hospital.labels, hospital)

        def auc(model: str) -> float:
            folds = outcomes[model].predictions.groupby("fold")
            return np.mean(
                [roc_auc_score(f["label"] == CASE, f[f"score_{CASE}"]) for _, f in folds]
            )

        return max(pipelines, key=auc)

    def _true_masks(self) -> dict[Path, Path]:
        images = pd.concat(hospital.table for hospital in self.hospitals).set_index("path")
        masks = images.get("mask", pd.Series(None, images.index))
        if all(hospital.entry for hospital in self.hospitals):
            known = mask_files(self.load("lung_masks")).set_index("sha256")["mask"]
            masks = images["sha256"].map(known)
        if self.quick and 0 < masks.isna().sum() < len(masks):
            self._note(f"The sample lacks {masks.isna().sum()} masks. Other chests' stand in.")
            masks = masks.ffill().bfill()
        if masks.isna().any():
            self._note("Skipped the models that need true lung masks, as these images have none.")
            return {}
        return masks.to_dict()


def cases_and_controls(data: Dataset, positive: str | None) -> Dataset:
    return data.renamed({label: CASE if label == positive else CONTROL for label in data.classes})


def matched_by(fact: str, data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """A subset with as many cases as controls for each value of `fact`, and one drawn at random.

    The second has the same number of cases and of controls as the first.
    """
    shuffled = data.table.sample(frac=1, random_state=seed)
    fewest = pd.crosstab(shuffled[fact], shuffled["label"]).min(axis=1)
    is_matched = shuffled.groupby([fact, "label"]).cumcount() < shuffled[fact].map(fewest)
    is_drawn = shuffled.groupby("label").cumcount() < fewest.sum()
    return (
        replace(data.subset(is_matched.sort_index()), name=f"{data.name}_matched"),
        replace(data.subset(is_drawn.sort_index()), name=f"{data.name}_unmatched"),
    )
