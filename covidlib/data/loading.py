"""Making a `Dataset` of a name in the manifest, of phantoms or of a user's own files."""

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from covidlib._core.progress import notice
from covidlib.data.dataset import Dataset, grouped
from covidlib.data.download import fetch
from covidlib.data.listing import Listing, list_images
from covidlib.data.manifest import existing, manifest, short_name
from covidlib.data.names import known_patients
from covidlib.data.phantoms import write_phantoms
from covidlib.data.survey import FROM_HEADERS, survey

FAULTS_SHOWN = 50


def load_dataset(
    name_or_path: str | os.PathLike[str],
    sample: bool = False,
    folds: int = 1,
    strict: bool = True,
    check_size: Callable[[int], None] | None = None,
) -> Dataset:
    """Load a manifest dataset, ``phantom``, a folder, a table or a YAML description.

    What a manifest dataset lacks is downloaded. What is passed over in a user's files is said,
    and kept in the dataset's `notes`.

    Parameters
    ----------
    sample : bool
        Use only the small sample of a manifest dataset.
    folds : int
        Refuse a class that has fewer patients than this. From 2 on, refuse a single class too.
    strict : bool
        Refuse a user's data if one file stands under two labels.
    check_size : callable, optional
        Is given the number of a user's images before any is read, and may refuse them.
    """
    name, entries = str(name_or_path), manifest()
    if name_or_path == "phantom":
        return phantom_dataset()
    if isinstance(name_or_path, str) and name in entries:
        files = entries[name].files(sample)
        fetch(files)
        listing = Listing(files.drop(columns=["url", "archive", "sample", "sha256"]))
        table = _checked(name, listing, folds, strict=False)
        return Dataset(name, table, entries[name], id_space="manifest")
    source = existing(name)
    listing = list_images(source)
    if check_size:
        check_size(len(listing.table))
    table = _checked(name, listing, folds, strict)
    data = Dataset(short_name(source), table, notes=tuple(listing.notes), id_space=listing.id_space)
    for note in data.notes:
        notice(f"{data.name}: {note}")
    return data


def phantom_dataset(name: str = "phantom", **dials: Any) -> Dataset:
    """Synthetic chests, with the dials of `make_phantoms`. The table also has `mask` paths."""
    table = _surveyed(Listing(write_phantoms(**dials)))
    # Each is drawn anew for a known patient, so there are no copies to look for.
    table = table.assign(picture=table.index, group=pd.factorize(table["patient"])[0])
    return Dataset(name, table, synthetic=True)


def _surveyed(listing: Listing) -> pd.DataFrame:
    """Add what the files hold. Their headers fill in what the table leaves empty."""
    table, found = listing.table.copy(), survey(listing.table["path"].to_numpy())
    headers = {column: found.pop(column).fillna("") for column in FROM_HEADERS}
    ids = known_patients(headers["patient"])
    if ids.nunique() == 1 and table["label"].nunique() > 1:  # whatever an anonymiser wrote
        ids[:] = ""
    if n_unknown := ((ids == "") & (headers["patient"] != "") & (table["patient"] == "")).sum():
        listing.notes.append(f"Took the placeholder PatientID of {n_unknown:,} files as unknown.")
    for column, values in (headers | {"patient": ids}).items():
        if (values != "").any():
            given = table.get(column, pd.Series("", table.index))
            table[column] = given.where(given != "", values)
    return table.join(found).assign(patient=known_patients(table["patient"]))


def _checked(name: str, listing: Listing, folds: int, strict: bool) -> pd.DataFrame:
    """Read and group the images, or name all their faults at once."""
    table = _surveyed(listing)
    faults = [
        f"{row.file}: {row.fault}" if row.file else f"a row labelled {row.label!r} names no file"
        for row in table[table["fault"] != ""].itertuples()
    ]
    faults += [
        f"{file}: no label; give it a label or a class's folder, or `skip` it in a description"
        for file in table["file"][(table["label"] == "") & (table["file"] != "")]
    ]
    sound = table[(table["fault"] == "") & (table["label"] != "")]
    if strict:
        twins = sound[sound.groupby("sha256")["label"].transform("nunique") > 1]
        faults += [
            f"{' and '.join(same['file'].unique())}: one file under the labels"
            f" {' and '.join(same['label'].unique())}; keep one"
            for _, same in twins.groupby("sha256")
        ]
    if len(sound):
        # The search for copies is slow, so data that are refused anyway are spared it.
        patients = sound["patient"].where(sound["patient"] != "", sound["sha256"])
        sound = sound.assign(group=patients) if faults else grouped(sound)
        faults += [
            f"class {label!r} has {count} patients or distinct pictures, too few for {folds}"
            " folds; add images or use fewer folds"
            for label, count in sound.groupby("label")["group"].nunique().items()
            if count < folds
        ]
        if folds > 1 and table["label"][table["label"] != ""].nunique() < 2:
            faults.append(f"{sound['label'].iloc[0]!r} is the only class; two or more are needed")
    if faults:
        if len(faults) > FAULTS_SHOWN:
            faults[FAULTS_SHOWN:] = [f"and {len(faults) - FAULTS_SHOWN} more"]
        raise listing.refuse("\n  ".join([f"{name} cannot be used:", *faults, *listing.notes]))
    return sound.drop_duplicates(["file", "label"]).reset_index(drop=True)
