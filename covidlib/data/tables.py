"""Reading a table of images as people save it, and telling which column is which."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from covidlib._core.errors import InputError
from covidlib.data.description import Description

# A column's headers, without case or spacing. An earlier group wins over a later one.
HEADERS = {
    "file": [
        "file",
        "filename filepath path image",
        "imagename imagepath imagefile imageindex",
        "imageid",
    ],
    "label": ["label", "class", "labels finding findinglabels diagnosis target"],
    "patient": ["patient", "patientid", "subject subjectid participantid personid mrn", "caseid"],
    "split": ["split"],
    "origin": ["origin"],
    "site": ["site", "hospital", "institution", "location"],
    "view": ["view", "viewposition", "projection"],
    "age": ["age", "patientage"],
    "sex": ["sex", "patientsex", "gender", "patientgender"],
}
OF_PREDICTIONS = {
    "score": ["score", "probability prob proba yscore yprob scores output logit confidence"],
    "predicted": ["predicted", "prediction pred ypred predictedclass predictedlabel predclass"],
    "fold": ["fold", "cvfold kfold testfold"],
}
SEPARATORS = ",;\t| "
TITLE_ROWS = 100  # at most, above the header
IMAGE_NAME = re.compile(r"\.(png|jpe?g|tiff?|bmp|webp|dcm|dicom)\W*$", re.IGNORECASE)
# COVID-Net's lists have no header, and some patients' names hold a space.
COVID_NET_ROW = re.compile(r"(.+?) (\S+\.(?:png|jpe?g|dcm)) (\S+) ?(\S*)", re.IGNORECASE)
COVID_NET_HEADER = ["patient", "file", "label", "origin"]

Rows = list[list[str]]


def read_rows(path: Path, description: Description) -> pd.DataFrame:
    """The table's rows as text, under its own headers."""
    is_excel = path.suffix.lower() in (".xlsx", ".xlsm")
    header, *rows = (_read_excel if is_excel else _read_text)(path, description)
    rows = [(row + [""] * len(header))[: len(header)] for row in rows]
    table = pd.DataFrame([header, *rows], dtype=str).map(str.strip)
    names = table.iloc[0]
    table = table.iloc[1:].set_axis(list(names), axis=1).loc[:, (names != "").to_numpy()]
    # A repeated header must stay visible as such, and yet each column needs a name of its own.
    repeats = pd.Series(table.columns).groupby(list(table.columns)).cumcount()
    table.columns = [name + "'" * n for name, n in zip(table.columns, repeats, strict=True)]
    table = table[(table != "").any(axis=1)]
    if table.empty:
        raise InputError(f"{path} lists no images. Add a row for each below the header.")
    return table.reset_index(drop=True)


def find_columns(
    path: Path, headers: list[str], description: Description, known: dict[str, list[str]] = HEADERS
) -> dict[str, str]:
    """The header of each of our columns that the table has."""
    found: dict[str, str] = {}
    described = {str(column): name for column, name in description.columns.items()}
    for column, groups in known.items():
        if column in described:
            if name := described[column]:
                found[column] = header_named(name, headers, f"{path}: columns")
            continue
        for group in groups:
            if fitting := [header for header in headers if _plain(header) in group.split()]:
                if len(fitting) > 1:
                    raise InputError(
                        f"{path}: two columns could be {column!r}: {' and '.join(fitting)}. Rename"
                        " one of them, or name it under `columns` in a description."
                    )
                found[column] = fitting[0]
                break
    return found


def header_named(name: str, headers: list[str], asked_by: str) -> str:
    fitting = [name] if name in headers else [h for h in headers if _plain(h) == _plain(name)]
    if len(fitting) != 1:
        raise InputError(
            f"{asked_by}: there is no column {name!r}. Choose from: {', '.join(headers)}."
        )
    return fitting[0]


def _read_excel(path: Path, description: Description) -> Rows:
    try:
        book = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False)
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not an Excel workbook ({error}). Save it again.") from None
    sheets = [sheet.fillna("").to_numpy().tolist() for sheet in book.values() if len(sheet)]
    if description.header:
        tables = [[description.header, *sheet] for sheet in sheets]
    else:
        tables = [
            sheet[row:]
            for sheet in sheets
            for row, cells in enumerate(sheet[:TITLE_ROWS])
            if _header_score(cells, description) >= 2
        ]
    if len(tables) > 1:
        raise InputError(f"{path} holds {len(tables)} tables of images. Keep one.")
    if not sheets:
        raise _no_header(path)
    return (tables or sheets)[0]


def _read_text(path: Path, description: Description) -> Rows:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from None
    first = next((row for row, line in enumerate(lines) if line.strip()), 0)
    likeliest = next((separator for separator in SEPARATORS if separator in lines[first]), "")
    if description.header:
        width = len(description.header)
        return [description.header, *_parsed(path, lines, 0, likeliest or ",", width)]
    # Spaces come last, since a title such as "file and label list" would pass for a header.
    for separators in (SEPARATORS[:-1], " "):
        scores = {
            (row, separator): _header_score(line.split(separator), description)
            for row, line in enumerate(lines[:TITLE_ROWS])
            for separator in separators
        }
        row, separator = max(scores, key=scores.__getitem__)
        if scores[row, separator] >= 2:
            return list(_parsed(path, lines, row, separator))
    if likeliest == " ":
        listed = [COVID_NET_ROW.fullmatch(line.strip()) for line in lines if line.strip()]
        if all(listed):
            return [COVID_NET_HEADER, *(list(row.groups()) for row in listed if row)]
    if not likeliest.strip(" ") and not _header_score([lines[first]], description):
        raise _no_header(path)
    return list(_parsed(path, lines, first, likeliest.strip(" ") or ","))


def _parsed(
    path: Path, lines: list[str], first: int, separator: str, width: int = 0
) -> Iterator[list[str]]:
    """The rows from line `first` on. A row that would shift or swallow others is refused."""
    text = io.StringIO("\n".join(lines[first:]) + "\n\0")
    reader, start = csv.reader(text, delimiter=separator, skipinitialspace=True), first
    try:
        for cells in reader:
            if cells == ["\0"]:  # our own last line, which only an open quote can swallow
                return
            width, end = width or len(cells), first + reader.line_num
            if end > len(lines) or _swallows_rows(cells, lines[start + 1 : end], separator):
                raise csv.Error(
                    "a quote opens here and swallows the rows below. Close or remove it"
                )
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(
                    f"it has {len(cells)} values for {width} columns. Put quotes around a value"
                    " that holds the separator"
                )
            yield cells[:width]
            start = end
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1}: {error}.") from None


def _swallows_rows(cells: list[str], lines: list[str], separator: str) -> bool:
    """Whether the further `lines` of a row with a quoted line break are rows of their own."""
    for line in lines:
        own = line.split(separator)
        # The row's own file may follow its note, on the note's last line.
        files = [cell for cell in own if IMAGE_NAME.search(cell) and cell.strip(' "') not in cells]
        if len(own) >= len(cells) > 2 or (files and len(own) > 1):
            return True
    return False


def _header_score(cells: list[str], description: Description) -> int:
    """How many of our columns these cells name."""
    names = set(map(_plain, cells))
    described = names & {_plain(name) for name in description.columns.values() if name}
    known = (HEADERS | OF_PREDICTIONS).values()
    usual = [groups for groups in known if (names - described) & set(" ".join(groups).split())]
    return len(described) + len(usual)


def _plain(header: str) -> str:
    return "".join(filter(str.isalnum, header.casefold()))


def _no_header(path: Path) -> InputError:
    return InputError(
        f"{path}: no header row. Name the columns file, label and, if known, patient; or list"
        " them under `header` in a description."
    )
