"""The one dataset type, whether its images are named in the manifest, drawn or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib._core.fingerprint import fingerprint
from covidlib._core.per_image import map_threads
from covidlib.data.copies import SAME_PICTURE, connected_groups, find_alike
from covidlib.data.manifest import Entry
from covidlib.data.names import class_of_interest
from covidlib.data.overlap import overlap
from covidlib.data.survey import sketch


@dataclass(frozen=True)
class Dataset:
    """Labelled image files.

    Attributes
    ----------
    table : DataFrame
        A row per image: `file`, `label`, `patient` (empty if unknown), `path`, `picture` (shared
        by copies), `group` (shared by one patient's images and all that are alike), the file's
        size and format, and any of `split`, `origin`, `site`, `view`, `age` and `sex`.
    notes : tuple of str
        What was passed over or assumed in reading a user's files.
    id_space : str, optional
        Datasets with the same one give a patient the same id.
    """

    name: str
    table: pd.DataFrame
    entry: Entry | None = None
    synthetic: bool = False
    notes: tuple[str, ...] = ()
    id_space: str | None = None

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self)} images of {', '.join(self.classes)}>"

    @property
    def paths(self) -> np.ndarray:
        return self.table["path"].to_numpy()

    @property
    def labels(self) -> np.ndarray:
        return self.table["label"].to_numpy(str)

    @property
    def groups(self) -> np.ndarray:
        return self.table["group"].to_numpy()

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.table["label"]))

    @property
    def thumbnails(self) -> np.ndarray:
        return np.stack(self.table["thumbnail"])

    @property
    def sketches(self) -> np.ndarray:
        return np.stack(self.table["sketch"])

    @property
    def is_own(self) -> bool:
        return self.entry is None and not self.synthetic

    @property
    def is_stand_in(self) -> bool:
        return self.entry is not None and self.entry.stand_in

    @property
    def has_original_files(self) -> bool:
        """Whether the files' sizes and formats are their makers', and not a mirror's."""
        return self.entry is None or self.entry.original_files

    @property
    def has_patients(self) -> bool:
        return bool((self.table["patient"] != "").all())

    @property
    def hash(self) -> str:
        return fingerprint(self.table[["file", "label", "sha256", "group"]].to_numpy(str).tolist())

    def shareable(self) -> pd.DataFrame:
        """The table for outputs: in a user's own data, patients are numbered, never named."""
        if not self.is_own:
            return self.table
        patients = self.table["patient"]
        numbers = pd.Series(pd.factorize(patients)[0] + 1, patients.index)
        return self.table.assign(
            patient=("patient_" + numbers.astype(str)).where(patients != "", "")
        )

    def subset(self, rows: Any) -> Self:
        return replace(self, table=self.table[rows].reset_index(drop=True))

    def renamed(self, classes: dict[str, str]) -> Self:
        return replace(self, table=self.table.replace({"label": classes}))

    def some(self, per_class: int, seed: int) -> Self:
        """Whole groups, drawn at random until each class has `per_class` images or runs out."""
        order = np.random.default_rng(seed).permutation(self.groups.max() + 1)[self.groups]
        shuffled = self.table.iloc[np.argsort(order, kind="stable")]
        return self.subset(
            self.table["group"].isin(shuffled.groupby("label").head(per_class)["group"])
        )

    def positive(self, name: str | None = None) -> str:
        """The class of interest: `name`, or the one class that is plainly it."""
        return class_of_interest(self.classes, name, self.name)

    def binary_labels(self, positive: str, controls: str | None = None) -> np.ndarray:
        """Labels for `positive` against `controls`, and empty for any other class.

        By default the controls are the manifest's healthy class, or else all the rest.
        """
        others = [label for label in self.classes if label != positive]
        controls = controls or (self.entry.controls if self.entry else None)
        if len(others) > 1 and controls is None:
            return np.where(self.labels == positive, positive, f"not_{positive}")
        if controls not in (None, *others):
            raise InputError(f"controls: cannot be {controls!r}. Choose from: {', '.join(others)}.")
        return np.where(np.isin(self.labels, [positive, controls or others[0]]), self.labels, "")

    def overlap_with(self, other: Dataset | np.ndarray) -> np.ndarray:
        """Which rows show a picture or a patient that `other`, a dataset or images, also has."""
        if isinstance(other, Dataset):
            return overlap(self, other)
        pairs = find_alike(self.sketches, np.stack(map_threads(sketch, other)))
        return self.table["group"].isin(self.table["group"].iloc[pairs["one"]]).to_numpy()

    def with_controls_from(self, other: Dataset, controls: str, positive: str) -> Self:
        """This dataset's cases beside another dataset's controls."""
        cases = self.table[self.table["label"] == positive]
        borrowed = other.table[other.table["label"] == controls]
        borrowed = borrowed.assign(file=other.name + "/" + borrowed["file"])
        return replace(self, table=grouped(pd.concat([cases, borrowed], ignore_index=True)))


def joined(name: str, parts: Sequence[Dataset]) -> Dataset:
    """One dataset of several, whose names go to the column `dataset`. Their groups stay apart."""
    table = pd.concat([part.table.assign(dataset=part.name) for part in parts], ignore_index=True)
    for column in ("group", "picture"):
        table[column] = table.groupby(["dataset", column], sort=False).ngroup()
    table = table.fillna(dict.fromkeys(table.select_dtypes("str"), ""))
    entry = parts[0].entry if all(part.entry for part in parts) else None
    if entry:
        shared = {
            "stand_in": any(part.is_stand_in for part in parts),
            "original_files": all(part.has_original_files for part in parts),
        }
        entry = entry.model_copy(update=shared)
    return replace(parts[0], name=name, table=table, entry=entry)


def grouped(table: pd.DataFrame) -> pd.DataFrame:
    """Add the columns `picture` and `group`."""
    alike = find_alike(np.stack(table["sketch"]))
    copies = alike[alike["likeness"] >= SAME_PICTURE]
    identities = (table[name] for name in ("patient", "sha256", "series") if name in table)
    return table.assign(
        picture=connected_groups(copies, table["sha256"]),
        group=connected_groups(alike, *(column.fillna("") for column in identities)),
    )
