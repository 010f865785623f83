"""Reading a file of predictions, from any framework."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from covidlib._core.errors import InputError
from covidlib.audit.matching import UNKNOWN, match_files
from covidlib.data.dataset import Dataset
from covidlib.data.description import Description
from covidlib.data.folders import some
from covidlib.data.names import (
    is_negative,
    is_positive,
    one_spelling,
    plain,
    same_class,
    split_named,
)
from covidlib.data.tables import HEADERS, OF_PREDICTIONS, find_columns, read_rows

COLUMNS = {name: HEADERS[name] for name in ("file", "split")} | OF_PREDICTIONS
COLUMNS["label"] = ["label", "truelabel ytrue truth target"]
SCORE_WORD = r"(?:score|probability|proba?|logit|pred|p)"
OF_A_CLASS = re.compile(rf"(?i){SCORE_WORD}[\s_.:]+(.+)|{SCORE_WORD}\((.+)\)|(.+)[\s_]{SCORE_WORD}")
TESTED_SPLITS = ("test", "holdout", "eval", "val", "dev")  # the first that there is gets scored


@dataclass(frozen=True)
class Given:
    """A user's predictions.

    Attributes
    ----------
    tested : DataFrame
        `row` in the dataset, `fold`, `label`, `predicted` and a `score_<class>` per class.
    trained : DataFrame
        The `row` and `fold` of images that the file puts on the training side. Fold 0 is any.
    unknown, missing : list of str
        Names that fit no image, and images that should have a prediction and have none.
    """

    name: str
    tested: pd.DataFrame
    trained: pd.DataFrame
    unknown: list[str]
    missing: list[str]
    has_scores: bool
    has_decisions: bool
    has_every_class: bool
    notes: list[str]

    @property
    def metrics(self) -> list[str]:
        """Of AUC and balanced accuracy, those that the file allows."""
        allowed = {"auc": self.has_scores, "balanced_accuracy": self.has_decisions}
        return [metric for metric in allowed if allowed[metric]]


def read_table_of_predictions(path: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows as text, and the header of each of our columns that they have."""
    if not path.is_file():
        raise InputError(f"--predictions: there is no file {path}. Correct the path.")
    rows = read_rows(path, Description())
    return rows, find_columns(path, list(rows), Description(), COLUMNS)


def read_predictions(path: Path, data: Dataset, positive: str) -> Given:
    rows, columns = read_table_of_predictions(path)
    score_columns = _score_columns(path, list(rows), columns, data.classes, positive)
    if "file" not in columns or not (score_columns or "predicted" in columns):
        raise InputError(
            f"{path} has the columns {', '.join(rows)}. It needs `file`, and `score`, `predicted`"
            f" or one for each class: {', '.join(f'score_{label}' for label in data.classes)}."
        )
    table = pd.DataFrame({ours: rows[theirs] for ours, theirs in columns.items()})
    table["row"] = match_files(table["file"], data, path)
    # Outputs name no folder above the dataset, so these keep only their own.
    strangers = table["file"][table["row"] == UNKNOWN].replace("", "(no name)").unique()
    unknown = ["/".join(re.split(r"[\\/]", name)[-2:]) for name in strangers]
    table = table[table["row"] != UNKNOWN]
    if table.empty:
        raise InputError(
            f"{path}: none of its files, such as {unknown[0]}, is in {data.name}, which has"
            f" {data.table['file'].iloc[0]}. Name the files as the dataset does."
        )
    notes: list[str] = []
    table, missing = _with_sides(path, table, data, notes)
    trained, table = table[~table["is_tested"]], table[table["is_tested"]]
    _check_labels(path, table, data)
    scores = pd.DataFrame(index=table.index)
    for label, header in score_columns.items():
        scores[label] = _numbers(path, rows[header][table.index], table["file"])
    predicted = _decisions(path, table, scores, data.classes, positive, notes)
    tested = table[["row", "fold"]].assign(
        label=data.labels[table["row"]],
        predicted=positive if predicted is None else predicted,
        **{f"score_{label}": scores.get(label, 0.0) for label in data.classes},
    )
    return Given(
        name=path.name,
        tested=_once_each(path, tested, data),
        trained=trained[["row", "fold"]],
        unknown=unknown,
        missing=missing,
        has_scores=bool(score_columns),
        has_decisions=predicted is not None,
        has_every_class=len(score_columns) > 1 or "predicted" in columns,
        notes=notes,
    )


def _score_columns(
    path: Path, headers: list[str], found: dict[str, str], classes: list[str], positive: str
) -> dict[str, str]:
    """The header of each class's score: for all classes, for the one of interest, or for none."""
    own: dict[str, str] = {}
    for header in (header for header in headers if header not in found.values()):
        match = OF_A_CLASS.fullmatch(header)
        named = match and same_class(next(filter(None, match.groups())), classes)
        label = same_class(header, classes) or named
        if label and own.setdefault(label, header) != header:
            raise InputError(f"{path}: {own[label]} and {header} both score {label}. Keep one.")
    if len(own) == len(classes):
        return own
    if alone := own.get(positive) or found.get("score"):
        return {positive: alone}
    if own:
        raise InputError(
            f"{path} has no score for {positive}, the class of interest. Add the column"
            f" score_{positive}, or name another class with --positive."
        )
    return {}


def _with_sides(
    path: Path, table: pd.DataFrame, data: Dataset, notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Add `is_tested` and a numbered `fold`; and list the images that lack a prediction."""
    blank = pd.Series("", data.table.index)
    of_images = blank if "fold" in table else data.table.get("split", blank)
    splits = table.get("split", of_images[table["row"]].set_axis(table.index))
    splits = splits.map(lambda name: split_named(name) or plain(name))
    folds = table.get("fold", splits.where(splits.str.fullmatch(r"(fold)?\d+"), "")).map(plain)
    sides = splits.str.replace(r"^(fold)?\d+$|\d+$", "", regex=True)
    if strange := sorted(set(sides) - {"", "train", *TESTED_SPLITS}):
        raise InputError(f"{path}: split holds {some(strange)}. Write train, val or test.")
    scored = next((side for side in TESTED_SPLITS if side in set(sides)), "")
    is_tested = sides == scored
    if not is_tested.any():
        raise InputError(f"{path} predicts only training images. Add the test images.")
    if not is_tested.all():
        kind = scored or "no split"
        notes.append(f"Scored the {is_tested.sum():,} of {len(table):,} rows that are in {kind}.")
    numbers = {name: n for n, name in enumerate(sorted(set(folds[is_tested]), key=_in_order), 1)}
    table = table.assign(is_tested=is_tested, fold=folds.map(numbers).fillna(0).astype(int))
    # Where the dataset has splits, only its test images need a prediction.
    expected = of_images == scored if scored in set(of_images) else True
    return table, list(data.table["file"][~data.table.index.isin(table["row"]) & expected])


def _in_order(fold: str) -> tuple[int, str]:
    return len(fold), fold  # 2 before 10


def _check_labels(path: Path, table: pd.DataFrame, data: Dataset) -> None:
    """A file's own true labels, if they are the classes' names, show whether rows have slipped."""
    if "label" not in table:
        return
    theirs = table["label"].map({n: same_class(n, data.classes) for n in table["label"].unique()})
    differs = theirs.notna() & (theirs != data.labels[table["row"]])
    if differs.any():
        raise InputError(
            f"{path}: its true labels differ from those of {data.name} for"
            f" {some(list(table['file'][differs]))}. Correct them; or, if that column holds the"
            " model's answer, call it `predicted`."
        )


def _numbers(path: Path, texts: pd.Series, files: pd.Series) -> pd.Series:
    digits = texts.str.replace(",", ".").str.replace("−", "-").str.removesuffix("%").str.strip()
    values = pd.to_numeric(digits, errors="coerce").astype(float)
    if (is_bad := ~np.isfinite(values)).any():
        listed = [
            f"{file} ({text!r})" for file, text in zip(files[is_bad], texts[is_bad], strict=True)
        ]
        raise InputError(
            f"{path}: {texts.name} is no number for {some(listed)}. Correct those rows."
        )
    return values / np.where(texts.str.endswith("%"), 100, 1)


def _decisions(
    path: Path,
    table: pd.DataFrame,
    scores: pd.DataFrame,
    classes: list[str],
    positive: str,
    notes: list[str],
) -> pd.Series | None:
    """The predicted classes, as given or as the scores imply. None if they imply none."""
    if "predicted" in table:
        predicted = _classes_named(path, one_spelling(table["predicted"]), classes, positive)
        if list(scores) == [positive]:
            _check_score_is_for(path, positive, scores[positive], predicted, len(classes))
        return predicted
    if len(scores.columns) > 1:
        return scores.idxmax(axis=1)
    if scores[positive].min() >= 0 and scores[positive].max() > 1:
        notes.append("The scores imply no threshold. For more than the AUC, add `predicted`.")
        return None
    threshold = 0 if scores[positive].min() < 0 else 0.5
    notes.append(f"Took a score of {threshold} or more to mean {positive}.")
    other = next(label for label in classes if label != positive)
    return (scores[positive] >= threshold).map({True: positive, False: other})


def _classes_named(path: Path, names: pd.Series, classes: list[str], positive: str) -> pd.Series:
    def class_of(name: str) -> str | None:
        if found := same_class(name, classes):
            return found
        # 0 and 1 are not guessed: many loaders number the classes by their folders' order.
        if (
            len(classes) == 2
            and not plain(name).isdigit()
            and is_positive(name) != is_negative(name)
        ):
            return next(label for label in classes if (label == positive) == is_positive(name))
        return None

    found = names.map({name: class_of(name) for name in names.unique()})
    if found.isna().any():
        strange = some([repr(name) for name in names[found.isna()].unique()])
        raise InputError(
            f"{path}: predicted holds {strange}. Write the classes' names: {', '.join(classes)}."
            " If these are scores, call the column `score`."
        )
    return found


def _check_score_is_for(
    path: Path, positive: str, scores: pd.Series, predicted: pd.Series, n_classes: int
) -> None:
    called, others = scores[predicted == positive], scores[predicted != positive]
    if called.empty or others.empty:
        return
    is_confidence = scores.between(1 / n_classes, 1).all() and others.max() > called.min()
    if is_confidence or others.median() > called.median():
        raise InputError(
            f"{path}: the score does not rise with the answer {positive!r}. It may be the"
            f" confidence in whichever class was predicted. Give the score of {positive}, or one"
            " for each class."
        )


def _once_each(path: Path, tested: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    tested = tested.drop_duplicates().reset_index(drop=True)
    if len(twice := tested["row"][tested.duplicated(["row", "fold"])]):
        files = some(list(data.table["file"][twice.unique()]))
        raise InputError(
            f"{path} has different predictions for {files}. Keep one model's rows, or tell the"
            " rows apart by a column `fold`."
        )
    return tested
