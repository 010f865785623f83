"""What a notebook holds on to: its settings, its data and the results gathered so far."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from covidlib._core.cache import cached
from covidlib._core.errors import InputError, check_pairwise
from covidlib._core.fingerprint import fingerprint
from covidlib._core.hardware import resolve_device
from covidlib._core.per_image import transform_cached
from covidlib._core.progress import Task, notice, recording, working_on
from covidlib._core.timing import Costs, ledger
from covidlib.data import Dataset, load_dataset, make_phantoms, phantom_dataset
from covidlib.data.images import resized
from covidlib.evaluation import External, Protocol, best_in_each_fold
from covidlib.evaluation.engine import Outcome, can_carry_over, evaluate, fit
from covidlib.evaluation.floors import floors
from covidlib.evaluation.flow import steps_of
from covidlib.papers import load_paper
from covidlib.papers.settings import check_paths, shareable
from covidlib.results import FORMAT_VERSION, Run, check_run_folder
from covidlib.study.external import external_name, external_test
from covidlib.study.namespace import Namespace
from covidlib.study.provenance import provenance, seconds_by_stage
from covidlib.study.records import Records


class Study:
    """One run of one paper's notebook.

    Parameters
    ----------
    paper : str
    parameters : mapping
        The notebook's ``globals()``, or just the parameters that differ from the paper's. They
        are checked, and a notebook's variables get the checked values.

    Attributes
    ----------
    data : Dataset
    external : External or None
    measure : callable
        ``measure(model, name=value)`` records numbers that are no classification score.
    """

    def __init__(self, paper: str, parameters: Mapping[str, Any]) -> None:
        self._started, self.paper = time.perf_counter(), load_paper(paper)
        earlier = parameters.get("study")
        earlier = earlier._namespace if isinstance(earlier, Study) else None
        self._namespace: Namespace = Namespace(self.paper, parameters, earlier)
        self.settings = self._namespace.settings
        self.quick = self.settings.profile == "quick"
        self._check_places()
        n_jobs = effective_n_jobs(self.settings.n_jobs)
        numba.set_num_threads(min(n_jobs, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        self._costs: Costs = {}
        self._notes: list[str] = []
        self._evaluations: list[tuple[Protocol, Dataset, dict[str, Outcome]]] = []
        parts = self.settings.folds if self.settings.folds > 1 else 5  # a hold-out takes a fifth
        self.data = self.load(self.settings.dataset, parts, self._check_size)
        self.positive = self.data.positive(self.settings.positive)
        self._records = Records(self.paper, self.data, self.positive, self.settings.seed)
        self.measure = self._records.measure
        is_wanted = any(self.runs(protocol=name) for name in self.paper.external_protocols)
        self.external = self._load_external() if is_wanted else None

    @property
    def comparable(self) -> bool:
        """Whether this run repeats the paper, so that its numbers can be set beside the paper's."""
        return self._namespace.has_the_papers_settings() and self._namespace.runs_the_papers_code()

    @property
    def modality(self) -> str:
        """``xray`` or ``ct``: what the manifest says of the data, or else the paper's."""
        return self.data.entry.modality if self.data.entry else self.paper.modality

    @property
    def data_note(self) -> str:
        """A caption for figures that are measured on the study's data outside any protocol."""
        return f"{self.data.name} is stand-in data (‡)." if self.data.is_stand_in else ""

    def budget[T](self, full: T, quick: T) -> T:
        """`full`, or under the quick profile the smaller of the two."""
        return min(full, quick) if self.quick else full  # type: ignore[call-overload]

    def runs(self, model: str | None = None, protocol: str | None = None) -> bool:
        """Whether the `models` and `protocols` parameters ask for this."""
        asked = ((model, self.settings.models), (protocol, self.settings.protocols))
        return all(name is None or name in names or "all" in names for name, names in asked)

    def load(
        self,
        name: str,
        folds: int = 1,
        check_size: Callable[[int], None] | None = None,
        **dials: Any,
    ) -> Dataset:
        """A dataset, at the size of the profile. `dials` apply to phantoms."""
        with ledger(self._costs), recording(self._notes):
            if name != "phantom":
                return load_dataset(name, self.quick, folds, check_size=check_size)
            n_patients = max(self.budget(60, quick=16), folds)
            usual: dict[str, Any] = {"modality": self.paper.modality, "n_patients": n_patients}
            return phantom_dataset(**usual | self.paper.phantoms | dials)

    def load_beside(self, name: str, **dials: Any) -> Dataset:
        """A dataset that a method needs beside the study's; but phantoms beside phantoms."""
        return self.load("phantom" if self.data.synthetic else name, **dials)

    def examples(self) -> dict[str, np.ndarray]:
        """An image of each class to picture stages on: a phantom's, unless `show_images` is set."""
        if self.settings.show_images:
            first = self.data.table.drop_duplicates("label")
            return {row.label: resized(row.path, 256) for row in first.itertuples()}
        images = make_phantoms(self.modality, n_patients=1, images_per_patient=1, seed=4).images
        return dict(zip(("phantom with lesions", "healthy phantom"), images, strict=True))

    def evaluate(
        self,
        pipelines: Mapping[str, Any],
        protocol: Protocol,
        labels: np.ndarray | None = None,
        data: Dataset | None = None,
    ) -> None:
        """Run the wanted pipelines, and the floors, under `protocol` if that is wanted.

        `labels` and `data` replace the study's own for this call.
        """
        data = data or self.data
        labels = data.labels if labels is None else labels
        if isinstance(protocol.splitter, External) and data is not self.data:
            unchecked = replace(protocol.splitter, training=data, is_apart=False)
            protocol = replace(protocol, splitter=unchecked)
        outcomes = self._outcomes(self._wanted(pipelines, protocol, labels), protocol, labels, data)
        for model, outcome in outcomes.items():
            self._records.add(model, protocol, outcome, data)

    def choose(self, name: str, among: list[str], least: str) -> None:
        """Add a model that takes, in each leak-free fold, the one of `among` with least `least`.

        `least` is an entry of their summaries, such as an error on the training rows.
        """
        for protocol, data, outcomes in self._evaluations:
            if protocol.is_leak_free and set(among) <= set(outcomes):
                rivals = {model: outcomes[model] for model in among}
                if lacking := [m for m in among if least not in rivals[m].summaries[0]]:
                    self._note(f"Skipped {name}: it goes by {least}, which {lacking[0]} lacks.")
                else:
                    self._records.add(name, protocol, best_in_each_fold(rivals, least), data)

    def fit(self, pipeline: Any, X: Any = None, y: Any = None) -> Any:
        """Fit outside any protocol, by default on all the study's images; return the last step."""
        if X is None:
            X, y = self.data.paths, self.data.labels
        with ledger(self._costs):
            return fit(pipeline, X, y)

    def transform(self, pipeline: Any, images: Any = None) -> np.ndarray:
        """Pass images, by default the study's, through per-image steps and the cache."""
        return self.timed(pipeline, images)[0]

    def timed(self, pipeline: Any, images: Any = None) -> tuple[np.ndarray, float]:
        """What `transform` gives, and the seconds that this first took."""
        images = self.data.paths if images is None else images
        with ledger(self._costs), ledger({}) as costs:
            output = transform_cached(steps_of(pipeline), images)
        return output, sum(cost.seconds for cost in costs.values())

    def cached[T](self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function through the stage cache, and count its time towards this run."""
        with ledger(self._costs):
            return cached(stage, fingerprint(function, arguments), partial(function, *arguments))

    def finish(self) -> Run:
        """Score every prediction, and write the result files to `output_dir`."""
        self._namespace.check_unchanged()
        with ledger(self._costs):
            tables = self._records.scored()
        is_edited = self._namespace.has_the_papers_settings() and not self.comparable
        if is_edited and not self.paper.is_template:
            self._note("This run gets no verdicts, since its code is not the paper's notebook's.")
        run = Run(**tables, info=self._info(tables["summaries"]))
        run.save(self._folder)
        notice(f"The results are in {self._folder.absolute()}", passing=True)
        return run

    @property
    def _folder(self) -> Path:
        return Path(self.settings.output_dir or f"runs/{self.paper.name}").expanduser()

    def _outcomes(
        self, pipelines: Mapping[str, Any], protocol: Protocol, labels: np.ndarray, data: Dataset
    ) -> dict[str, Outcome]:
        """What the pipelines predict, and the floors beside them."""
        if not pipelines:
            return {}
        seed, n_jobs = self.settings.seed, self.settings.n_jobs
        run = partial(
            evaluate, X=data.paths, labels=labels, groups=data.groups, seed=seed, n_jobs=n_jobs
        )
        tested = protocol.splitter.dataset if isinstance(protocol.splitter, External) else data
        blind = floors(seed, metadata=data.has_original_files and tested.has_original_files)
        with ledger(self._costs), working_on(self._task(protocol)):
            outcomes = run(pipelines, protocol=protocol) | run(
                blind, protocol=protocol.for_floors()
            )
        self._evaluations.append((protocol, data, outcomes))
        return outcomes

    def _check_places(self) -> None:
        """Refuse now what would otherwise fail only after the work."""
        resolve_device(self.settings.device)
        check_run_folder(self._folder)
        check_paths(self.settings)

    def _check_size(self, n_images: int) -> None:
        if self.paper.compares_all_pairs:
            copies = self.settings.model_dump().get(self.paper.copies_setting or "", 1)
            check_pairwise(round(n_images * copies), self.paper.name)

    def _wanted(
        self, pipelines: Mapping[str, Any], protocol: Protocol, labels: np.ndarray
    ) -> dict[str, Any]:
        """The pipelines that were asked for and that the protocol applies to."""
        self._namespace.check_unchanged()
        if not (self.runs(protocol=protocol.name) and protocol.splitter):
            return {}
        wanted = {}
        for model, pipeline in pipelines.items():
            if not self.runs(model):
                continue
            classifier = steps_of(pipeline)[-1]
            self._namespace.check_up_to_date(model, classifier)
            if len(set(labels) - {""}) < 2:
                self._note(f"Skipped {protocol.name}: it would train on one class.")
            elif protocol.carry_over and not can_carry_over(pipeline):
                kind = type(classifier).__name__
                self._note(f"Skipped {protocol.name} for {model}: {kind} has no warm_start.")
            else:
                wanted[model] = pipeline
        return wanted

    def _task(self, protocol: Protocol) -> Task:
        """This protocol's place in the whole run, where each protocol to come is a step."""
        begun = {protocol.name, *(done.name for done, _, _ in self._evaluations)}
        to_come = [
            name for name in self.paper.protocols if self.runs(protocol=name) and name not in begun
        ]
        n_done = len(self._evaluations)
        return Task(protocol.name, n_done + 1 + len(to_come), n_done)

    def _note(self, text: str) -> None:
        with recording(self._notes):
            notice(text)

    def _load_external(self) -> External | None:
        name = external_name(self.settings.external_dataset, self.data)
        if name is None:
            return None
        try:
            other = self.load(name, seed=1, lesion=0.7)
        except InputError as error:
            raise InputError(f"external_dataset: {error}") from None
        with ledger(self._costs), recording(self._notes):
            external = external_test(other, self.data, self.positive)
        n_shared = len(other) - len(external.dataset)
        self.measure(
            "external test", external.dataset.name, images=len(other), overlapping=n_shared
        )
        return external

    def _info(self, summaries: pd.DataFrame) -> dict[str, Any]:
        networks = summaries.get("weights", pd.Series()).dropna()
        return {
            "format_version": FORMAT_VERSION,
            "paper": self.paper.name,
            "parameters": shareable(self.settings.model_dump(exclude={"output_dir"})),
            "comparable": self.comparable,
            "positive": self.positive,
            "data": {
                "name": self.data.name,
                "hash": self.data.hash,
                "classes": self.data.table["label"].value_counts().sort_index().to_dict(),
                "patients_known": self.data.has_patients,
            },
            "notes": self._notes,
            "weights": {layer: source for used in networks for layer, source in used.items()},
            **provenance(self.settings.device),
            "seconds": seconds_by_stage(self._costs),
            "elapsed_seconds": round(time.perf_counter() - self._started, 1),
        }
