"""Ways to evaluate a pipeline, sound and unsound."""

from __future__ import annotations  # or `help(External)` would look for `Dataset`

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib._core.folds import assign_folds, hold_out
from covidlib._core.progress import notice
from covidlib.data.names import plainly_positive, same_class

if TYPE_CHECKING:  # how datasets are found and fetched is no part of a prediction's cache key
    from covidlib.data import Dataset

Parts = dict[str, np.ndarray]  # "train", "test" and perhaps "validation" -> rows
Relabelling = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Folds:
    """Stratified cross-validation. `grouped` keeps patients and near-duplicates together.

    `contiguous` deals out each class's rows in their order, and draws nothing.
    """

    n: int
    grouped: bool = True
    contiguous: bool = False

    @property
    def name(self) -> str:
        return f"cv{self.n}"

    def split(self, y: np.ndarray, groups: np.ndarray | None, seed: int) -> list[Parts]:
        folds = assign_folds(y, groups, self.n, None if self.contiguous else seed)
        return [
            {"train": np.flatnonzero(folds != fold), "test": np.flatnonzero(folds == fold)}
            for fold in np.unique(folds)
        ]


@dataclass(frozen=True)
class Holdout:
    """One stratified split, with `percent` of the rows outside the test part.

    `validation` is the share of those that is kept from training too.
    """

    percent: int
    validation: float = 0.0
    grouped: bool = True

    @property
    def name(self) -> str:
        return f"holdout{self.percent}"

    def split(self, y: np.ndarray, groups: np.ndarray | None, seed: int) -> list[Parts]:
        test = hold_out(y, groups, 1 - self.percent / 100, seed)
        rest = np.flatnonzero(~test)
        parts = {"train": rest, "test": np.flatnonzero(test)}
        if self.validation:
            held = hold_out(
                y[rest], groups if groups is None else groups[rest], self.validation, seed
            )
            parts |= {"train": rest[~held], "validation": rest[held]}
        return [parts]


@dataclass(frozen=True, eq=False)
class Confounded:
    """One split of two hospitals' patients, in whose training part the hospital hints at the label.

    Every part has as many cases as controls, one image of a patient, and a size that `link` does
    not change. ``home`` is tested with the training part's link, ``test`` with none, and
    ``swapped`` with the opposite. For one seed, ``test`` has the same images at any link.

    Attributes
    ----------
    link : float
        At 0, each class is half from either hospital. At 1, all cases are from the first hospital
        and all controls from the second.
    first : ndarray
        The groups of the first hospital.
    """

    link: float
    first: np.ndarray
    positive: str
    grouped = True
    parts = ("home", "test", "swapped")
    held_out = 0.4  # of each hospital's cases, and of its controls

    @property
    def name(self) -> str:
        return f"link{round(100 * self.link)}"

    def split(self, y: np.ndarray, groups: np.ndarray | None, seed: int) -> list[Parts]:
        assert groups is not None
        rows = np.random.default_rng(seed).permutation(np.unique(groups, return_index=True)[1])
        is_case, is_first = y[rows] == self.positive, np.isin(groups[rows], self.first)
        # For cases and for controls: those of the hospital that the link favours, and the others.
        cells = [rows[is_case & is_first], rows[is_case & ~is_first]]
        cells += [rows[~is_case & ~is_first], rows[~is_case & is_first]]
        if min(map(len, cells)) < 4:
            raise InputError("Each hospital needs four cases and four controls. Add patients.")
        n_held = [round(self.held_out * len(cell)) for cell in cells]
        held = [cell[:n] for cell, n in zip(cells, n_held, strict=True)]
        kept = [cell[n:] for cell, n in zip(cells, n_held, strict=True)]
        n_trained = min(len(kept[0]), 2 * len(kept[1]), len(kept[2]), 2 * len(kept[3]))
        links = dict(zip(self.parts, (self.link, 0, -self.link), strict=True))
        parts = {part: _mixed(held, min(n_held), link) for part, link in links.items()}
        return [{"train": _mixed(kept, n_trained, self.link), **parts}]


def _mixed(cells: list[np.ndarray], per_class: int, link: float) -> np.ndarray:
    per_class -= per_class % 2  # so that no link means exactly half
    favoured = round(per_class * (1 + link) / 2)
    counts = [favoured, per_class - favoured] * 2
    return np.concatenate([cell[:n] for cell, n in zip(cells, counts, strict=True)])


@dataclass(frozen=True)
class External:
    """Train on every row, and test on another dataset, less what it shares with those rows.

    Attributes
    ----------
    positive : str or None
        The dataset's class of interest. None if it holds only controls.
    training : Dataset, optional
        The training images' dataset. With it, shared patients are left out as well as copies.
    trained_as : str, optional
        The training class that `positive` stands for, if it has another name and no plain one.
    is_apart : bool
        Whether what is shared has been taken out of `dataset` already.
    name : str
        What results call this split.
    """

    dataset: Dataset
    positive: str | None
    training: Dataset | None = None
    trained_as: str | None = None
    is_apart: bool = False
    name: str = "external"
    grouped = True

    def rows_apart_from(self, X: np.ndarray) -> np.ndarray:
        """The rows of `dataset` that may be tested after training on the images `X`."""
        if self.is_apart:
            return np.arange(len(self.dataset))
        shared = self.dataset.overlap_with(self.training or X)
        is_case = self.dataset.labels == self.positive
        if set(is_case[~shared]) != set(is_case):
            raise InputError(
                f"external_dataset: {shared.sum()} images of {self.dataset.name} share a picture"
                " or a patient with the training data, which leaves no cases or no controls. Use"
                " other patients; if the ids only happen to be equal, describe the two sets with"
                " different values of `id_space`."
            )
        if shared.any():
            notice(
                f"{shared.sum():,} of {len(shared):,} images of {self.dataset.name} are left out,"
                " since the training data have their picture or their patient."
            )
        return np.flatnonzero(~shared)

    def labels(self, classes: list[str]) -> np.ndarray:
        """The dataset's labels in the words of the training `classes`."""
        positive = (
            self.trained_as or same_class(self.positive or "", classes) or plainly_positive(classes)
        )
        if positive not in classes:
            raise InputError(
                f"trained_as: say which of {', '.join(classes)} is the class of interest."
            )
        others = [label for label in classes if label != positive]
        rest = others[0] if len(others) == 1 else f"not_{positive}"
        names = {label: same_class(label, others) or rest for label in self.dataset.classes}
        return np.array(
            [positive if label == self.positive else names[label] for label in self.dataset.labels]
        )

    def split(self, y: np.ndarray, groups: np.ndarray | None, seed: int) -> list[Parts]:
        return [{"train": np.arange(len(y))}]


@dataclass(frozen=True)
class Protocol:
    """A named way to evaluate. With only a name and a grouped splitter, it has no leak.

    Attributes
    ----------
    splitter : Folds, Holdout, Confounded, External or None
        None, as when there is no external dataset, means that there is nothing to run.
    before_split : type or tuple of types
        The last step of such a type, and all steps before it, are fitted on every row.
    labels : callable, optional
        Transforms the labels first, given one for each group's images of a class and a random
        generator. A patient's images thus go on sharing their label.
    repeats : int
        How often to run, each time with the next seed. The repeats' folds are pooled.
    carry_over : bool
        Each fold's classifier starts from the weights of the fold before.
    choose_on_test : callable, optional
        Runs each of the classifier's `candidates()` and keeps the one that this function, given
        the test labels and predictions, rates highest.
    parts : tuple of str
        The parts that are predicted.
    split_anew : bool
        The split is drawn again for the classifier, after the steps before it have been fitted.
    """

    name: str
    splitter: Folds | Holdout | Confounded | External | None
    before_split: type | tuple[type, ...] = ()
    labels: Relabelling | None = None
    repeats: int = 1
    carry_over: bool = False
    choose_on_test: Callable[[np.ndarray, np.ndarray], float] | None = None
    parts: tuple[str, ...] = ("test",)
    split_anew: bool = False

    @property
    def is_leak_free(self) -> bool:
        leaks = (self.before_split, self.carry_over, self.choose_on_test, self.split_anew)
        return bool(self.splitter and self.splitter.grouped and not (self.labels or any(leaks)))

    def for_floors(self) -> Protocol:
        """The same split and labels, with no leak through the steps of a pipeline."""
        return replace(self, before_split=(), carry_over=False, choose_on_test=None)

    @property
    def split_name(self) -> str:
        assert self.splitter is not None
        return self.splitter.name + (f"x{self.repeats}" if self.repeats > 1 else "")


def shuffled(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels that say nothing about the images."""
    return rng.permutation(labels)


def relabelled(
    change: Relabelling, labels: np.ndarray, groups: np.ndarray, seed: int
) -> np.ndarray:
    """Apply `change` to one label for each group's images of a class, and give it to them all.

    Labels shuffled image by image could not show a model that recognises the patient.
    """
    units = pd.DataFrame({"group": groups, "label": labels}).groupby(["group", "label"]).ngroup()
    first_rows = np.unique(units, return_index=True)[1]
    return change(labels[first_rows], np.random.default_rng(seed))[units]


def accuracy_against_rest(labels: np.ndarray, predicted: np.ndarray, positive: str) -> float:
    return float(np.mean((labels == positive) == (predicted == positive)))
