"""The one fold loop."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from covidlib._core.cache import cached
from covidlib._core.decision import HighestScore, class_scores
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint
from covidlib._core.memory import release_memory
from covidlib._core.per_image import PerImage, transform_cached
from covidlib._core.progress import progress
from covidlib._core.threads import one_thread
from covidlib._core.timing import Costs, charge, ledger
from covidlib.evaluation.flow import Flow, steps_of, summary_of
from covidlib.evaluation.protocols import External, Holdout, Parts, Protocol, relabelled

Name = tuple[str, str]  # a model, and one of its candidates


class Outcome(NamedTuple):
    """One model's predictions, and a summary of what its steps learnt in each fold.

    The predictions have `part`, `fold`, `row`, `label`, `predicted` and a `score_<class>` per
    class. `row` is the original image's position in `X`, or in the external dataset. Where a
    sampler has made copies, `image` is ``original`` or ``copy``.
    """

    predictions: pd.DataFrame
    summaries: list[dict[str, Any]]


class Examples(NamedTuple):
    """The rows to split and, for an external test, the images, labels and rows of its dataset."""

    X: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    external: tuple[np.ndarray, np.ndarray, np.ndarray] | None


@dataclass
class Family:
    """Pipelines with the same steps before the split, and each one's steps after it."""

    before_split: list[Any]
    in_folds: dict[str, list[Any]] = field(default_factory=dict)


def evaluate(
    pipelines: Mapping[str, Any],
    X: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    protocol: Protocol,
    seed: int = 0,
    n_jobs: int = 1,
) -> dict[str, Outcome]:
    """Run scikit-learn pipelines under a protocol. Pipelines that start alike share that work.

    Parameters
    ----------
    X : ndarray
        Image paths, images or features.
    labels : ndarray of str
        Rows with an empty label are left out, so that tasks on one dataset share features.
    groups : ndarray
        Rows of one group stay on one side of a grouped split.
    n_jobs : int
        Folds fitted at a time. Each has one thread, so the predictions do not depend on this.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from covidlib.evaluation import Folds, Protocol
    >>> X, labels = np.arange(12.0)[:, None], np.repeat(["normal", "covid"], 6)
    >>> patients = np.arange(12) // 2
    >>> protocol = Protocol("leak_free", Folds(3))
    >>> outcomes = evaluate({"plain": LogisticRegression()}, X, labels, patients, protocol)
    >>> len(outcomes["plain"].predictions)
    12
    """
    if protocol.carry_over and (
        unable := [m for m, p in pipelines.items() if not can_carry_over(p)]
    ):
        raise InputError(f"carry_over: the classifier of {', '.join(unable)} has no warm_start.")
    splitter, external = protocol.splitter, None
    if protocol.split_anew and not isinstance(splitter, Holdout):
        raise InputError("split_anew: it needs a Holdout, whose one split can be drawn again.")
    if isinstance(splitter, External):
        rows = splitter.rows_apart_from(X[labels != ""])
        their_labels = splitter.labels(sorted(set(labels) - {""}))
        external = splitter.dataset.paths[rows], their_labels[rows], rows
    examples = Examples(X, labels, groups, external)
    rules = vars(protocol) | {"name": None, "splitter": None if external else splitter}
    setting = fingerprint(evaluate, examples, rules, seed)
    outcomes: dict[str, Outcome] = {}
    for family in progress(_families(pipelines, protocol), "pipelines", counts=True):
        key = fingerprint(setting, family.before_split, family.in_folds)
        outcomes |= cached(
            "Predicting", key, partial(_run, family, examples, protocol, seed, n_jobs)
        )
    return {model: outcomes[model] for model in pipelines}


def can_carry_over(pipeline: Any) -> bool:
    return "warm_start" in steps_of(pipeline)[-1].get_params(deep=False)


def fit(pipeline: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Any:
    """Fit a pipeline on every row, through the cache, and return its last step."""
    *steps, last = steps_of(pipeline)
    per_image = _per_image(steps)
    # In the order that `evaluate` uses, so that the two share their fits.
    rows = np.argsort(y, kind="stable") if y.ndim == 1 else np.arange(len(y))
    flow = Flow({"train": transform_cached(per_image, X)[rows]}, {"train": rows}, y, groups)
    return flow.through(steps[len(per_image) :]).fit(last)


def _per_image(steps: list[Any]) -> list[PerImage]:
    return list(takewhile(lambda step: isinstance(step, PerImage), steps))


def _families(pipelines: Mapping[str, Any], protocol: Protocol) -> list[Family]:
    families: dict[str, Family] = {}
    for model, pipeline in pipelines.items():
        steps = steps_of(pipeline)
        if not (steps and hasattr(steps[-1], "predict")):
            raise InputError(f"The pipeline of {model} must end in a classifier.")
        n_before = len(_per_image(steps[:-1]))
        for number, step in enumerate(steps[:-1], start=1):
            if isinstance(step, protocol.before_split):
                n_before = max(n_before, number)
        family = families.setdefault(fingerprint(steps[:n_before]), Family(steps[:n_before]))
        family.in_folds[model] = steps[n_before:]
    return list(families.values())


def _run(
    family: Family, examples: Examples, protocol: Protocol, seed: int, n_jobs: int
) -> dict[str, Outcome]:
    splitter, per_image = protocol.splitter, _per_image(family.before_split)
    assert splitter is not None
    X, used = transform_cached(per_image, examples.X), np.flatnonzero(examples.labels != "")
    summary = {name: value for step in per_image for name, value in summary_of(step).items()}
    groups = examples.groups if splitter.grouped else None
    candidates = _candidates(family.in_folds, protocol)
    folds: list[dict[Name, Outcome]] = []
    for repeat_seed in progress(range(seed, seed + protocol.repeats), "repeat", counts=True):
        y = examples.labels.copy()
        if protocol.labels:
            y[used] = relabelled(protocol.labels, y[used], examples.groups[used], repeat_seed)
        # Sorted by class, as when read from folders: a step that mixes rows can leak through it.
        rows = used[np.argsort(y[used], kind="stable")]
        flow = Flow({"train": X[rows]}, {"train": rows}, y, groups, summary)
        if examples.external:
            flow.X["test"] = transform_cached(per_image, examples.external[0])
        flow = flow.through(family.before_split[len(per_image) :])
        folds += _run_folds(flow, candidates, protocol, repeat_seed, n_jobs)
    outcomes = {name: _pooled([fold[name] for fold in folds]) for name in candidates}
    if examples.external:
        for predictions, _ in outcomes.values():
            tested = predictions["part"] == "test"
            for column, values in zip(("label", "row"), examples.external[1:], strict=True):
                predictions.loc[tested, column] = np.tile(values, protocol.repeats)
    return {model: _best(model, outcomes, protocol) for model in family.in_folds}


def _candidates(in_folds: dict[str, list[Any]], protocol: Protocol) -> dict[Name, list[Any]]:
    candidates = {}
    for model, (*steps, last) in in_folds.items():
        several = protocol.choose_on_test and hasattr(last, "candidates")
        for choice, candidate in (last.candidates() if several else {"": last}).items():
            candidates[model, choice] = [*steps, candidate]
    return candidates


def _run_folds(
    flow: Flow, candidates: dict[Name, list[Any]], protocol: Protocol, seed: int, n_jobs: int
) -> list[dict[Name, Outcome]]:
    splits = _splits(flow, protocol, seed)
    release_memory()
    if protocol.carry_over or len(splits) == 1:
        carried: dict[Name, Any] | None = {} if protocol.carry_over else None
        in_turn = progress(splits, "fold", counts=True)
        return [_run_fold(flow, split, candidates, protocol, seed, carried) for split in in_turn]
    n_workers, folds = min(effective_n_jobs(n_jobs), len(splits)), []
    with parallel_config("loky", inner_max_num_threads=1):
        jobs = (delayed(_run_alone)(flow, split, candidates, protocol, seed) for split in splits)
        finished = Parallel(n_jobs, batch_size=1, return_as="generator")(jobs)
        for outcomes, costs in progress(finished, "fold", len(splits), counts=True):
            folds.append(outcomes)
            charge(costs, n_workers)
    return folds


def _splits(flow: Flow, protocol: Protocol, seed: int) -> list[Parts]:
    assert protocol.splitter is not None
    return protocol.splitter.split(flow.y(), flow.training_groups, seed)


def _run_alone(*arguments: Any) -> tuple[dict[Name, Outcome], Costs]:
    """Run a fold on one thread, perhaps in another process, and bring back what it cost."""
    with one_thread(), ledger({}) as costs:
        outcomes = _run_fold(*arguments)
    release_memory()
    return outcomes, costs


def _run_fold(
    whole: Flow,
    split: Parts,
    candidates: dict[Name, list[Any]],
    protocol: Protocol,
    seed: int,
    carried: dict[Name, Any] | None = None,
) -> dict[Name, Outcome]:
    start, outcomes = whole.divided(split), {}
    for name, (*steps, last) in candidates.items():
        flow = start.through(steps)
        if protocol.split_anew:
            flow = flow.joined()
            flow = flow.divided(_splits(flow, protocol, seed + 1)[0])
        if carried and name in carried:
            model = copy.deepcopy(carried[name]).set_params(warm_start=True)
            model.fit(flow.X["train"], flow.y())
        else:
            model = flow.fit(last)
        if carried is not None:
            carried[name] = model
        predictions = pd.concat([_predict(model, flow, part) for part in protocol.parts])
        outcomes[name] = Outcome(predictions, [flow.summary | summary_of(model)])
    return outcomes


def _predict(model: Any, flow: Flow, part: str) -> pd.DataFrame:
    X, known = flow.X[part], part in flow.rows
    if not hasattr(model, "classes_"):
        raise InputError(
            f"{type(model).__name__} has no classes_. A classifier's fit must set"
            " self.classes_ = numpy.unique(y), and return self."
        )
    scores = class_scores(model, X)
    by_score = isinstance(model, HighestScore)
    table = pd.DataFrame(
        {
            "part": part,
            "row": flow.rows[part] if known else np.arange(X.shape[0]),
            "label": flow.y(part) if known else "",
            "predicted": model.classes_[scores.argmax(axis=1)] if by_score else model.predict(X),
            **{f"score_{label}": scores[:, i] for i, label in enumerate(model.classes_)},
        }
    )
    if flow.is_copy(part).any():
        table["image"] = np.where(flow.is_copy(part), "copy", "original")
    return table


def _pooled(folds: list[Outcome]) -> Outcome:
    numbered = list(enumerate(folds, start=1))
    return Outcome(
        pd.concat([fold.predictions.assign(fold=n) for n, fold in numbered], ignore_index=True),
        [fold.summaries[0] | {"fold": n} for n, fold in numbered],
    )


def _best(model: str, outcomes: dict[Name, Outcome], protocol: Protocol) -> Outcome:
    own = {choice: outcome for (name, choice), outcome in outcomes.items() if name == model}
    if "" in own or not protocol.choose_on_test:
        return own[""]
    tests = {choice: outcome.predictions.query("part == 'test'") for choice, outcome in own.items()}
    rating = {
        choice: protocol.choose_on_test(test["label"].to_numpy(), test["predicted"].to_numpy())
        for choice, test in tests.items()
    }
    choice = max(rating, key=rating.__getitem__)
    return Outcome(own[choice].predictions, [s | {"choice": choice} for s in own[choice].summaries])
