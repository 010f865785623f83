"""What a notebook holds on to: its settings, its data and the results gathered so far."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from covidlib.cache import Costs, cached, ledger
from covidlib.data.dataset import Dataset, load_dataset, phantom_dataset
from covidlib.data.images import resized
from covidlib.data.phantoms import make_phantoms
from covidlib.errors import InputError
from covidlib.evaluation.engine import evaluate, fit
from covidlib.evaluation.floors import floors
from covidlib.evaluation.flow import steps_of
from covidlib.evaluation.protocols import External, Protocol
from covidlib.fingerprint import fingerprint
from covidlib.hardware import resolve_device
from covidlib.limits import check_pairwise
from covidlib.papers import load_paper
from covidlib.per_image import transform_cached
from covidlib.provenance import provenance
from covidlib.records import Records
from covidlib.results import FORMAT_VERSION, Run
from covidlib.settings import check_parameters

T = TypeVar("T")
# Any other parameter changes the method or the data, and then the paper's numbers do not apply.
FREE_PARAMETERS = {"weights", "weights_dir", "models", "protocols", "external_dataset", "seed"} | {
    "device", "n_jobs", "show_images", "output_dir"
}  # fmt: skip


class Study:
    """One run of one paper's notebook.

    Parameters
    ----------
    paper : str
    parameters : mapping
        The notebook's ``globals()``. The names of its parameters cell are taken and checked.

    Attributes
    ----------
    data : Dataset
    external : External or None
    measure : callable
        ``measure(model, name=value)`` records numbers that are no classification score.
    choose : callable
        ``choose(name, among, least)`` adds the model that picks one of `among` in each fold.
    """

    def __init__(self, paper: str, parameters: Mapping[str, Any]) -> None:
        self._started, self.paper = time.perf_counter(), load_paper(paper)
        given = {name: parameters[name] for name in self.paper.defaults() if name in parameters}
        self.settings = check_parameters(self.paper, given)
        resolve_device(self.settings.device)
        n_jobs = effective_n_jobs(self.settings.n_jobs)
        numba.set_num_threads(min(n_jobs, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        self.quick = self.settings.profile == "quick"
        self._costs: Costs = {}
        folds = getattr(self.settings, "folds", 1)
        parts = folds if folds > 1 else 5  # a hold-out split sets a fifth aside
        self.data = self.load(self.settings.dataset, parts, self._check_size)
        self.positive = self.data.positive(self.settings.positive)
        self._records = Records(self.paper, self.data, self.positive, self.settings.seed)
        self.measure, self.choose = self._records.measure, self._records.choose
        wanted = [name for name in self.paper.protocols if self.runs(protocol=name)]
        self.external = self._load_external() if "external" in " ".join(wanted) else None

    @property
    def comparable(self) -> bool:
        """Whether this run repeats the paper, so that its numbers can be set beside the paper's."""
        given, defaults = self.settings.model_dump(), self.paper.defaults()
        same = all(given[name] == defaults[name] for name in defaults.keys() - FREE_PARAMETERS)
        return same and self.settings.weights != "random"

    @property
    def modality(self) -> str:
        """``xray`` or ``ct``: what the manifest says of the data, or else the paper's."""
        return self.data.entry.modality if self.data.entry else self.paper.modality

    @property
    def data_note(self) -> str:
        """A caption for figures that are measured on the study's data outside any protocol."""
        stand_in = self.data.entry and self.data.entry.stand_in
        return f"{self.data.name} is stand-in data (‡)." if stand_in else ""

    def budget(self, full: T, quick: T) -> T:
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
        with ledger(self._costs):
            if name != "phantom":
                return load_dataset(name, self.quick, folds, check_size=check_size)
            n_patients = max(self.budget(60, quick=16), folds)
            usual: dict[str, Any] = {"modality": self.paper.modality, "n_patients": n_patients}
            return phantom_dataset(**usual | self.paper.phantoms | dials)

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
        wanted = {model: pipeline for model, pipeline in pipelines.items() if self.runs(model)}
        if not (wanted and self.runs(protocol=protocol.name) and protocol.splitter):
            return
        data = data or self.data
        labels = data.labels if labels is None else labels
        seed, groups = self.settings.seed, data.table["group"].to_numpy()
        run = partial(evaluate, X=data.paths, labels=labels, groups=groups, seed=seed)
        blind = floors(seed, metadata=data.entry.original_files if data.entry else True)
        with ledger(self._costs):
            outcomes = run(wanted, protocol=protocol, n_jobs=self.settings.n_jobs)
            plain = replace(protocol, before_split=(), carry_over=False, choose_on_test=None)
            outcomes |= run(blind, protocol=plain, n_jobs=self.settings.n_jobs)
        for model, outcome in outcomes.items():
            self._records.add(model, protocol, outcome, data)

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
        return output, sum(cost for _, cost in costs.values())

    def cached(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function through the stage cache, and count its time towards this run."""
        with ledger(self._costs):
            return cached(stage, fingerprint(function, arguments), partial(function, *arguments))

    def finish(self) -> Run:
        """Score every prediction, and write the result files to `output_dir`."""
        with ledger(self._costs):
            run = self._records.scored()
        run.info = self._info(run.summaries)
        run.save(Path(self.settings.output_dir or f"runs/{self.paper.name}").expanduser())
        return run

    def _check_size(self, n_images: int) -> None:
        if self.paper.compares_all_pairs:
            copies = getattr(self.settings, "augmentation", 1)
            check_pairwise(round(n_images * copies), self.paper.name)

    def _load_external(self) -> External | None:
        name = self.settings.external_dataset
        if name == "auto":
            paired = self.data.entry.external if self.data.entry else None
            name = "phantom" if self.data.synthetic else paired
        if name is None or name.lower() == "none":
            return None
        other = self.load(name, seed=1, lesion=0.7)
        if other.synthetic:
            other = Dataset("other_phantoms", other.table, synthetic=True)
        same_name = self.positive.casefold() in map(str.casefold, other.classes)
        positive = other.positive(self.positive if same_name else None)
        with ledger(self._costs):
            overlap = other.overlap_with(self.data)
        self.measure("external test", other.name, images=len(other), overlapping=overlap.sum())
        other = other.subset(~overlap)
        if positive not in other.classes or len(other.classes) < 2:
            raise InputError(
                f"external_dataset: {overlap.sum()} images of {name} share a picture or a patient"
                " id with the training data, which leaves no cases or no controls. Use other"
                " patients; if the ids only happen to be equal, add a prefix to one set."
            )
        return External(other, positive)

    def _info(self, summaries: pd.DataFrame) -> dict[str, Any]:
        seconds: Counter[str] = Counter()
        for stage, cost in self._costs.values():
            seconds[stage] += cost  # type: ignore[assignment]
        networks = summaries.get("weights", pd.Series()).dropna()
        return {
            "format_version": FORMAT_VERSION,
            "paper": self.paper.name,
            "parameters": self.settings.model_dump(exclude={"output_dir"}),
            "comparable": self.comparable,
            "positive": self.positive,
            "data": {
                "name": self.data.name,
                "hash": self.data.hash,
                "classes": self.data.table["label"].value_counts().sort_index().to_dict(),
                "patients_known": self.data.has_patients,
            },
            "weights": {layer: source for used in networks for layer, source in used.items()},
            **provenance(self.settings.device),
            "seconds": {stage: round(cost, 1) for stage, cost in seconds.most_common()},
            "elapsed_seconds": round(time.perf_counter() - self._started, 1),
        }
