"""Listing a user's own images, from a folder, a table or a description of either."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from covidlib._core.errors import InputError
from covidlib._core.yaml_files import is_yaml, read_yaml
from covidlib.data.description import Description, draft, matches
from covidlib.data.folders import list_folder, some
from covidlib.data.locating import locate
from covidlib.data.names import known_patients, one_spelling, plain, split_named
from covidlib.data.tables import find_columns, header_named, read_rows

ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass
class Listing:
    """`table` has a row per image, sorted by file: file, path, label, patient and more if given.

    `notes` say what was passed over or assumed, and `advice` is for the end of a refusal.
    """

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    advice: str = ""
    id_space: str | None = None

    def refuse(self, fault: str) -> InputError:
        return InputError(f"{fault}\n{self.advice}".strip())


def list_images(source: Path) -> Listing:
    if is_yaml(source) and source.is_file():
        root, description = source.parent, read_yaml(source, Description)
    elif source.is_dir():
        root, description = source, Description()
    else:
        root, description = source.parent, Description(table=source.name)
    listing = Listing(id_space=description.id_space)
    images = _beside(root, description.images or ".")
    if not images.is_dir():
        raise InputError(f"{source}: images: there is no folder {images}. Correct the path.")
    if description.table is None:
        rows = list_folder(images, listing.notes, by_class=description.label is None)
        table = _chosen(rows, description, source, listing)
        table = table.assign(path=[images / file for file in table["file"]])
    else:
        table = _list_tables(source, root, description, listing)
        table = _with_paths(table, images if description.images else None, listing)
        if description.skip_missing and (is_there := table["path"].map(Path.is_file)).any():
            listing.notes.append(f"Passed over {(~is_there).sum():,} rows whose file is missing.")
            table = table[is_there]
    table["label"] = _labels(table, description, source, listing)
    table["patient"] = _patients(table, description, source, listing)
    if "split" in table:
        table["split"] = [split_named(name) or name.lower() for name in table["split"]]
    for column in table.columns.intersection(["origin", "site", "view", "sex"]):
        table[column] = one_spelling(table[column])
    distinct = table.drop_duplicates(
        table.columns.intersection(["file", "label", "patient", "split"])
    )
    if len(distinct) < len(table):
        listing.notes.append(
            f"Passed over rows that repeat another, {len(table) - len(distinct):,} in all."
        )
    listing.table = distinct.sort_values("file", kind="stable", ignore_index=True)
    return listing


def _beside(folder: Path, name: str) -> Path:
    return (folder / Path(name.replace("\\", "/")).expanduser()).absolute()


def _list_tables(
    source: Path, root: Path, description: Description, listing: Listing
) -> pd.DataFrame:
    """Our columns of each table, and the `folder` from which it names its files."""
    names = description.table if isinstance(description.table, dict) else {"": description.table}
    tables = []
    for split, name in names.items():
        path = _beside(root, str(name))
        if not path.is_file():
            raise InputError(f"{source}: table: there is no file {path}. Correct the path.")
        rows = read_rows(path, description)
        columns = find_columns(path, list(rows), description)
        if not is_yaml(source):
            listing.advice = draft(path, rows, columns)
        needed = ["file"] if description.label else ["file", "label"]
        if lacking := [column for column in needed if column not in columns]:
            raise listing.refuse(
                f"{path}: no header row names the {' or the '.join(lacking)}."
                f" The first row has {', '.join(rows)}."
            )
        rows = _chosen(rows, description, source, listing)
        if renamed := [f"{n} from {h}" for n, h in columns.items() if not plain(h).startswith(n)]:
            listing.notes.append(f"Read {', '.join(renamed)}.")
        _note_mixed_modalities(rows, listing)
        table = pd.DataFrame({ours: rows[theirs] for ours, theirs in columns.items()})
        table = table.assign(folder=path.parent, subfolder=rows.get("folder", ""))
        tables.append(table.assign(split=split) if split else table)
    return pd.concat(tables, ignore_index=True).fillna("")


def _note_mixed_modalities(rows: pd.DataFrame, listing: Listing) -> None:
    modality = rows.filter(regex="(?i)^modality$")
    n_slices = modality.isin(["CT", "ct"]).any(axis=1).sum()
    if 0 < n_slices < len(rows):
        listing.notes.append(
            f"{n_slices:,} of {len(rows):,} rows are CT. A description can `keep` one modality."
        )


def _chosen(
    rows: pd.DataFrame, description: Description, source: Path, listing: Listing
) -> pd.DataFrame:
    """The rows that the description keeps and does not skip."""
    for rule, conditions in {"keep": description.keep, "skip": description.skip}.items():
        for name, patterns in conditions.items():
            header = header_named(name, list(rows), f"{source}: {rule}")
            kept = matches(rows[header], patterns) == (rule == "keep")
            if not kept.any():
                values = some(list(rows[header].unique()), 10)
                raise InputError(f"{source}: {rule} leaves no row. {header} holds {values}.")
            listing.notes.append(
                f"Passed over {(~kept).sum():,} of {len(rows):,} rows by {header}."
            )
            rows = rows[kept]
    return rows.reset_index(drop=True)


def _with_paths(table: pd.DataFrame, images: Path | None, listing: Listing) -> pd.DataFrame:
    """Add each file's `path`, and make `file` one that names no folder above the dataset."""
    names = table["file"].str.replace("\\", "/")
    paths = pd.Series(None, table.index, object)
    for folder, rows in table.groupby("folder"):
        root, sought = images or folder, names[rows.index]
        # Cohen's table gives each file's folder in a column of its own.
        in_subfolders = (rows["subfolder"] + "/" + sought).where(rows["subfolder"] != "", sought)
        if any((root / name).is_dir() for name in set(rows["subfolder"]) - {""}):
            sought = in_subfolders if locate(list(in_subfolders), root) else sought
        found = locate(list(sought), root)
        if unclear := [name for name, fitting in found.items() if len(fitting) > 1]:
            choices = [os.path.relpath(path, root) for path in found[unclear[0]]]
            raise listing.refuse(
                f"{unclear[0]} could be {' or '.join(choices[:3])}. Give the files' folders and"
                " extensions in the table, or the folder as `images` in a description."
            )
        paths[rows.index] = [found[name][0] if name in found else root / name for name in sought]
    top = os.path.normpath(images or table["folder"].iloc[0])
    whole = [os.path.normpath(path) for path in paths]
    if not all((path + os.sep).startswith(top + os.sep) for path in whole):
        top = os.path.commonpath([os.path.dirname(path) for path in whole])  # noqa: PTH120
    files = [
        path.removeprefix(top).lstrip("/") if name else ""
        for path, name in zip(whole, names, strict=True)
    ]
    return table.drop(columns=["folder", "subfolder"]).assign(file=files, path=paths)


def _labels(
    table: pd.DataFrame, description: Description, source: Path, listing: Listing
) -> pd.Series:
    if description.label:
        return pd.Series(description.label, table.index)
    given = one_spelling(table["label"])
    labels, is_merged = given.copy(), pd.Series(False, table.index)
    for name, patterns in description.labels.items():
        # An empty label is no finding of any kind, so only an empty pattern takes it.
        fitting = matches(given, patterns) & ~is_merged & ((given != "") | (not all(patterns)))
        if not fitting.any():
            raise InputError(
                f"{source}: labels: no row is left for {name}."
                f" The labels are {some(list(given.unique()), 30)}."
            )
        labels[fitting], is_merged = name, is_merged | fitting
    labels = one_spelling(labels)
    if several := [label for label in labels.unique() if "|" in label]:
        raise listing.refuse(
            f"{source}: a label with |, such as {several[0]!r}, is several labels, and an image can"
            " have one. Merge them into classes under `labels` in a description."
        )
    splits = {label: set(map(split_named, re.split(r"[\W_]+", label))) for label in labels.unique()}
    mixed = [label for label in splits if splits[label] - {""}]
    if any("train" in found for found in splits.values()) and len(mixed) > 1:
        raise listing.refuse(
            f"{source}: {some(mixed)} look like splits, not classes. Give each split a folder or a"
            " column of its own, or merge them into classes under `labels` in a description."
        )
    return labels


def _patients(
    table: pd.DataFrame, description: Description, source: Path, listing: Listing
) -> pd.Series:
    ids = table.get("patient", pd.Series("", table.index))
    if rounded := list(filter(ROUNDED_ID.fullmatch, ids.unique())):
        raise InputError(
            f"{source}: a spreadsheet has rounded patient ids such as {rounded[0]}, which merges"
            " patients. Export the table again with that column as text."
        )
    if pattern := description.patient_pattern:
        found = [pattern.search(file) for file in table["file"]]
        if not any(found):
            raise InputError(
                f"{source}: patient_pattern fits no file, such as {table['file'].iloc[0]}."
            )
        if not all(found):
            listing.notes.append(
                f"patient_pattern does not fit {found.count(None):,} of the files."
            )
        named = ["_".join(filter(None, m.groups())) or m[0] if m else "" for m in found]
        ids = ids.where(known_patients(ids) != "", pd.Series(named, table.index))
    known = known_patients(ids)
    if n_placeholders := ((known == "") & (ids != "")).sum():
        listing.notes.append(f"Took {n_placeholders:,} placeholders for patient ids as unknown.")
    return known
