"""What a test set shares with the training data: pictures, and patients."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from covidlib._core.progress import notice
from covidlib.data.copies import find_alike

if TYPE_CHECKING:
    from covidlib.data.dataset import Dataset

# Such as 7, P012 or patient_117a: any two collections would give these to different people.
SERIAL_NUMBER = re.compile(r"\D*0*\d{1,4}\D?")


def overlap(tested: Dataset, training: Dataset) -> np.ndarray:
    """Which rows of `tested` are in a group with a picture or a patient that `training` has."""
    pairs = find_alike(tested.sketches, training.sketches)
    own, theirs = (data.table["patient"].str.casefold() for data in (tested, training))
    same_id = own.isin(set(theirs) - {""})
    if not _share_ids(tested, training, pairs):
        are_known_apart = tested.id_space and training.id_space
        by_chance = same_id & (True if are_known_apart else own.str.fullmatch(SERIAL_NUMBER))
        same_id &= ~by_chance
        if by_chance.any() and not are_known_apart:
            notice(
                f"{by_chance.sum():,} images of {tested.name} have a patient number that"
                f" {training.name} uses too. They are kept, as each set seems to count its own"
                " patients. If not, give both sets the same `id_space` in their descriptions."
            )
    is_shared = same_id | tested.table["sha256"].isin(set(training.table["sha256"]))
    is_shared.iloc[pairs["one"]] = True
    return tested.table["group"].isin(tested.table["group"][is_shared]).to_numpy()


def _share_ids(one: Dataset, other: Dataset, copies: pd.DataFrame) -> bool:
    """Whether one id means one person in both: as declared, or as their files show."""
    if one.id_space and other.id_space:
        return one.id_space == other.id_space
    if {path.parent.resolve() for path in one.paths} & {
        path.parent.resolve() for path in other.paths
    }:
        return True
    own = one.table["patient"].str.casefold().to_numpy()[copies["one"]]
    theirs = other.table["patient"].str.casefold().to_numpy()[copies["other"]]
    return bool(((own == theirs) & (own != "")).any())
