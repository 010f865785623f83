"""Passing the parts of one split through a pipeline's steps, fitting on the training part alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import has_fit_parameter

from covidlib._core.cache import cached
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint


@dataclass
class Flow:
    """Each part's data at one point of a pipeline.

    `rows` holds, for each part, the positions in `labels` and `groups` of its original images.
    After a sampler, `copies` says which rows it has made.
    """

    X: dict[str, np.ndarray]
    rows: dict[str, np.ndarray]
    labels: np.ndarray
    groups: np.ndarray | None
    summary: dict[str, Any] = field(default_factory=dict)
    copies: dict[str, np.ndarray] = field(default_factory=dict)
    next_steps: dict[str, Flow] = field(default_factory=dict, init=False)
    last_fit: dict[str, Any] = field(default_factory=dict, init=False)

    def y(self, part: str = "train") -> np.ndarray:
        return self.labels[self.rows[part]]

    @property
    def training_groups(self) -> np.ndarray | None:
        return None if self.groups is None else self.groups[self.rows["train"]]

    def is_copy(self, part: str) -> np.ndarray:
        return self.copies.get(part, np.zeros(self.X[part].shape[0], bool))

    def divided(self, split: Mapping[str, np.ndarray]) -> Flow:
        """The training part, dealt out to the parts of `split`."""
        X, rows, copies = self.X["train"], self.rows["train"], self.is_copy("train")
        return replace(
            self,
            X=self.X | {part: X[members] for part, members in split.items()},
            rows={part: rows[members] for part, members in split.items()},
            copies={part: copies[members] for part, members in split.items()},
        )

    def joined(self) -> Flow:
        """All parts as one training part again."""
        return replace(
            self,
            X={"train": np.concatenate([self.X[part] for part in self.rows])},
            rows={"train": np.concatenate(list(self.rows.values()))},
            copies={"train": np.concatenate([self.is_copy(part) for part in self.rows])},
        )

    @cached_property
    def training_hash(self) -> str:
        return fingerprint(self.X["train"], self.y())

    def fit(self, step: Any) -> Any:
        """A fitted copy of `step`, cached by what it is shown rather than by how that was made."""
        extras: dict[str, Any] = {}
        if has_fit_parameter(step, "groups"):
            extras["groups"] = self.training_groups
        if has_fit_parameter(step, "X_val") and "validation" in self.X:
            extras |= {"X_val": self.X["validation"], "y_val": self.y("validation")}
        key = fingerprint(step, self.training_hash, extras)
        if key not in self.last_fit:
            train = partial(_fitted, step, self.X["train"], self.y(), extras)
            self.last_fit = {key: cached(type(step).__name__, key, train, min_seconds=1)}
        return self.last_fit[key]

    def through(self, steps: Sequence[Any]) -> Flow:
        """Apply `steps`. The last few results are remembered for pipelines that start alike."""
        if not steps:
            return self
        key = fingerprint(steps[0])
        if key not in self.next_steps:
            result = self._apply(steps[0])
            self.next_steps = dict([*self.next_steps.items(), (key, result)][-2:])
        return self.next_steps[key].through(steps[1:])

    def _apply(self, step: Any) -> Flow:
        if _is_plain_union(step):  # its branches then share their fits with other pipelines
            branches = [self.through(steps_of(branch)) for _, branch in step.transformer_list]
            X = {part: _side_by_side([branch.X[part] for branch in branches]) for part in self.X}
            summary = {name: value for b in branches for name, value in b.summary.items()}
            return replace(self, X=X, summary=summary)
        if hasattr(step, "fit_resample"):
            sampler = clone(step)
            more, their_labels = sampler.fit_resample(self.X["train"], self.y())
            sources = getattr(sampler, "sample_indices_", None)
            if sources is None:  # such as SMOTE, which draws new rows between the old ones
                sources = self._nearest_in_class(more, their_labels)
            rows = self.rows | {"train": self.rows["train"][sources]}
            repeated = pd.Index(sources).duplicated()
            copies = self.copies | {"train": getattr(sampler, "is_copy_", repeated)}
            return replace(self, X=self.X | {"train": more}, rows=rows, copies=copies)
        fitted = self.fit(step)
        X = {part: fitted.transform(values) for part, values in self.X.items()}
        return replace(self, X=X, summary=self.summary | summary_of(fitted))

    def _nearest_in_class(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        nearest = np.empty(len(y), int)
        for label in np.unique(y):
            own = np.flatnonzero(self.y() == label)
            nearest[y == label] = own[
                pairwise_distances_argmin(X[y == label], self.X["train"][own])
            ]
        return nearest


def _is_plain_union(step: Any) -> bool:
    if not isinstance(step, FeatureUnion) or step.transformer_weights:
        return False
    return all(branch != "drop" for _, branch in step.transformer_list)


def _side_by_side(blocks: list[Any]) -> Any:
    return sparse.hstack(blocks, "csr") if any(map(sparse.issparse, blocks)) else np.hstack(blocks)


def _fitted(step: Any, X: np.ndarray, y: np.ndarray, extras: dict[str, Any]) -> Any:
    try:
        return clone(step).fit(X, y, **extras)
    except (ValueError, TypeError) as error:
        # That is how scikit-learn refuses a bad parameter or input. Anything else may be a bug.
        if not type(step).__module__.startswith("sklearn."):
            raise
        raise InputError(f"{type(step).__name__} cannot be fitted: {error}") from error


def steps_of(pipeline: Any) -> list[Any]:
    """The steps of a pipeline, with nested pipelines flattened."""
    if isinstance(pipeline, type):
        raise InputError(
            f"{pipeline.__name__} is a class. Write {pipeline.__name__}() in the pipeline."
        )
    if not isinstance(pipeline, Pipeline):
        return [] if pipeline is None or isinstance(pipeline, str) else [pipeline]
    return [step for _, inner in pipeline.steps for step in steps_of(inner)]


def summary_of(step: Any) -> dict[str, Any]:
    """What a step has to tell beside its output, such as a curve or a subset's size."""
    return step.summary() if hasattr(step, "summary") else {}
