"""What the names of classes, splits and patients mean, and when two are the same."""

import re
import unicodedata
from collections.abc import Collection

import pandas as pd

from covidlib._core.errors import InputError

DISEASE = r"(covid(19)?|sarscov2)"
POSITIVE = re.compile(rf"{DISEASE}(pos(itive)?|pneumonia|\+(ve)?|\(\+\))?|pos(itive)?|yes|true")
NEGATIVE = re.compile(
    rf"(non?|not){DISEASE}|{DISEASE}?neg(ative)?|normal|healthy|nofindings?|controls?|no|false|0"
)
SPLITS = {"training": "train", "testing": "test", "valid": "val", "validation": "val"}
SPLIT = re.compile(
    r"(train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|eval|holdout|fold(?=\d))"
    r"(?:set|data|dataset|images|split)?(\d*)"
)
NO_PATIENT = re.compile(
    r"[-?.]*|#?n/?a|nan|none|null|unknown|anon(ym(ous|i[sz]ed))?|de-?identified|removed|redacted"
)


def plain(name: str) -> str:
    """Lower case, without what only parts words. A sign, as in ``-1`` or ``COVID(-)``, stays."""
    name = re.sub(r"(?<=\d)[.,]0+$", "", name.casefold())
    return re.sub(r"(?<=\w)[-.](?=\w)", "", re.sub(r"[\s_]", "", name))


def one_spelling(names: pd.Series) -> pd.Series:
    """Give one name's spellings, such as Covid and covid. or 1 and 1.0, the commonest of them."""

    def key(name: str) -> str:
        return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name.casefold()).removesuffix(".")

    tidy = names.map(lambda name: " ".join(unicodedata.normalize("NFKC", name).split()))
    rarest_first = tidy.value_counts().sort_index().sort_values(kind="stable").index
    return tidy.map(key).map({key(name): name for name in rarest_first})


def known_patients(ids: pd.Series) -> pd.Series:
    """The ids, with placeholders made empty."""
    ids = one_spelling(ids)
    return ids.mask(ids.str.casefold().str.fullmatch(NO_PATIENT), "")


def split_named(name: str) -> str:
    """The split that a name such as ``Train_set`` stands for; empty if it stands for none."""
    match = SPLIT.fullmatch(plain(name))
    return SPLITS.get(match[1], match[1]) + match[2] if match else ""


def is_positive(label: str) -> bool:
    # Cohen's collection writes a diagnosis as a path: Pneumonia/Viral/COVID-19.
    return bool(POSITIVE.fullmatch(plain(label).removeprefix("pneumonia/viral/")))


def is_covid(label: str) -> bool:
    return is_positive(label) and bool(re.search(DISEASE, plain(label)))


def is_negative(label: str) -> bool:
    return bool(NEGATIVE.fullmatch(plain(label)))


def plainly_positive(classes: Collection[str]) -> str | None:
    """The one class whose name leaves no doubt. 1 does so only beside 0 or -1."""
    numbers = {plain(label): label for label in classes}
    if "1" in numbers and all(name in ("1", "-1") or is_negative(name) for name in numbers):
        return numbers["1"]
    found = [label for label in classes if is_positive(label)]
    return found[0] if len(found) == 1 else None


def same_class(name: str, classes: Collection[str]) -> str | None:
    """The class that `name` spells: in any case, or else with other spacing."""
    for spelling in (str.casefold, plain):
        found = [label for label in classes if spelling(label) == spelling(name.strip())]
        if len(found) == 1:
            return found[0]
    return None


def class_of_interest(classes: Collection[str], name: str | None, dataset: str) -> str:
    found = plainly_positive(classes) if name is None else same_class(name, classes)
    if found is None:
        raise InputError(
            f"positive: say which class of {dataset} is the one of interest."
            f" Choose from: {', '.join(classes)}."
        )
    return found
