"""The one fold loop."""

import copy
import math
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numba
import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from covidlib.cache import Costs, cached, charge_parallel, ledger
from covidlib.decision import HighestScore, class_scores
from covidlib.evaluation.flow import Flow, steps_of, summary_of
from covidlib.evaluation.protocols import External, Parts, Protocol
from covidlib.fingerprint import fingerprint
from covidlib.memory import release_memory
from covidlib.per_image import PerImage, transform_cached
from covidlib.progress import progress

Name = tuple[str, str]  # a model, and one of its candidates


class Outcome(NamedTuple):
    """One model's predictions, and a summary of what its steps learnt in each fold.

    The predictions have `part`, `fold`, `row`, `label`, `predicted` and a `score_<class>` per
    class. `row` is the original image's position in `X`, or in the external dataset.
    """

    predictions: pd.DataFrame
    summaries: list[dict[str, Any]]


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
    """
    leads: dict[str, list[Any]] = {}
    tails: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    for model, pipeline in pipelines.items():
        steps = steps_of(pipeline)
        early = [i + 1 for i, s in enumerate(steps[:-1]) if isinstance(s, protocol.before_split)]
        cut = max([len(_per_image(steps[:-1])), *early])
        lead = fingerprint(steps[:cut])
        leads[lead], tails[lead][model] = steps[:cut], steps[cut:]
    splitter = protocol.splitter
    split = splitter.dataset.paths if isinstance(splitter, External) else splitter
    rules = vars(protocol) | {"name": None, "splitter": split}
    shared = fingerprint(evaluate, X, labels, groups, rules, seed)
    outcomes: dict[str, Outcome] = {}
    for lead, steps in leads.items():
        run = partial(_run, steps, tails[lead], X, labels, groups, protocol, seed, n_jobs)
        outcomes |= cached("Predicting", fingerprint(shared, lead, tails[lead]), run)
    return {model: outcomes[model] for model in pipelines}


def fit(pipeline: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Any:
    """Fit a pipeline on every row, through the cache, and return its last step."""
    *steps, last = steps_of(pipeline)
    head = _per_image(steps)
    # In the order that `evaluate` uses, so that the two share their fits.
    rows = np.argsort(y, kind="stable") if y.ndim == 1 else np.arange(len(y))
    flow = Flow({"train": transform_cached(head, X)[rows]}, {"train": rows}, y, groups)
    return flow.through(steps[len(head) :]).fit(last)


def _per_image(steps: list[Any]) -> list[PerImage]:
    return list(takewhile(lambda step: isinstance(step, PerImage), steps))


def _run(
    lead: list[Any],
    tails: dict[str, list[Any]],
    X: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    protocol: Protocol,
    seed: int,
    n_jobs: int,
) -> dict[str, Outcome]:
    splitter, head = protocol.splitter, _per_image(lead)
    assert splitter is not None
    X, used = transform_cached(head, X), np.flatnonzero(labels != "")
    notes = {name: value for step in head for name, value in summary_of(step).items()}
    candidates = _candidates(tails, protocol)
    folds: list[dict[Name, Outcome]] = []
    for repeat_seed in range(seed, seed + protocol.repeats):
        y = labels.copy()
        if protocol.labels:
            y[used] = protocol.labels(labels[used], np.random.default_rng(repeat_seed))
        # Sorted by class, as when read from folders: a step that mixes rows can leak through it.
        rows = used[np.argsort(y[used], kind="stable")]
        kept_together = groups if splitter.grouped else None
        flow = Flow({"train": X[rows]}, {"train": rows}, y, kept_together, notes)
        if isinstance(splitter, External):
            flow.X["test"] = transform_cached(head, splitter.dataset.paths)
        flow = flow.through(lead[len(head) :])
        splits = splitter.split(flow.y(), flow.training_groups, repeat_seed)
        folds += _run_folds(flow, splits, candidates, protocol, n_jobs)
    outcomes = {name: _pooled([fold[name] for fold in folds]) for name in candidates}
    return {model: _best(model, outcomes, protocol) for model in tails}


def _candidates(tails: dict[str, list[Any]], protocol: Protocol) -> dict[Name, list[Any]]:
    candidates = {}
    for model, (*steps, last) in tails.items():
        several = protocol.choose_on_test and hasattr(last, "candidates")
        for choice, candidate in (last.candidates() if several else {"": last}).items():
            candidates[model, choice] = [*steps, candidate]
    return candidates


def _run_folds(
    flow: Flow, splits: list[Parts], tails: dict[Name, list[Any]], protocol: Protocol, n_jobs: int
) -> list[dict[Name, Outcome]]:
    release_memory()
    description = f"{next(iter(tails))[0]}, {protocol.name}"
    if protocol.carry_over or len(splits) == 1:
        carried: dict[Name, Any] | None = {} if protocol.carry_over else None
        return [_run_fold(flow, s, tails, protocol.parts, carried) for s in splits]
    n_workers, folds = min(effective_n_jobs(n_jobs), len(splits)), []
    with parallel_config("loky", inner_max_num_threads=1):
        jobs = (delayed(_run_alone)(flow, split, tails, protocol.parts) for split in splits)
        finished = Parallel(n_jobs, batch_size=1, return_as="generator")(jobs)
        for outcomes, costs in progress(finished, description, len(splits)):
            folds.append(outcomes)
            charge_parallel(costs, n_workers)
    return folds


def _run_alone(*arguments: Any) -> tuple[dict[Name, Outcome], Costs]:
    with _one_thread(), ledger({}) as costs:
        key = uuid.uuid4().hex  # only names the cost: never stored
        outcomes = cached("Predicting", key, partial(_run_fold, *arguments), math.inf)
    release_memory()
    return outcomes, costs


@contextmanager
def _one_thread() -> Iterator[None]:
    torch = sys.modules.get("torch")  # it keeps its own count, and is slow to import unneeded
    numba.get_num_threads()  # starts Numba's pool, which would otherwise reset torch's count
    threads = torch.get_num_threads() if torch else 1
    with threadpool_limits(1):
        try:
            if torch:
                torch.set_num_threads(1)
            yield
        finally:
            if torch:
                torch.set_num_threads(threads)


def _run_fold(
    whole: Flow,
    split: Parts,
    tails: dict[Name, list[Any]],
    parts: tuple[str, ...],
    carried: dict[Name, Any] | None = None,
) -> dict[Name, Outcome]:
    X = whole.X | {part: whole.X["train"][rows] for part, rows in split.items()}
    start = replace(whole, X=X, rows={part: whole.rows["train"][r] for part, r in split.items()})
    outcomes = {}
    for name, (*steps, last) in tails.items():
        flow = start.through(steps)
        if carried and name in carried:
            model = copy.deepcopy(carried[name]).set_params(warm_start=True)
            model.fit(flow.X["train"], flow.y())
        else:
            model = flow.fit(last)
        if carried is not None:
            carried[name] = model
        predictions = pd.concat([_predict(model, flow, part) for part in parts])
        outcomes[name] = Outcome(predictions, [flow.summary | summary_of(model)])
    return outcomes


def _predict(model: Any, flow: Flow, part: str) -> pd.DataFrame:
    X, known = flow.X[part], part in flow.rows
    scores = class_scores(model, X)
    by_score = isinstance(model, HighestScore)
    return pd.DataFrame(
        {
            "part": part,
            "row": flow.rows[part] if known else np.arange(len(X)),
            "label": flow.y(part) if known else "",
            "predicted": model.classes_[scores.argmax(axis=1)] if by_score else model.predict(X),
            **{f"score_{label}": scores[:, i] for i, label in enumerate(model.classes_)},
        }
    )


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
