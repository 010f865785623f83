"""Choosing and preparing a study's external test set."""

from covidlib._core.errors import InputError
from covidlib.data import Dataset
from covidlib.data.names import is_negative, plainly_positive, same_class


def external_name(asked: str | None, data: Dataset) -> str | None:
    """The dataset that the parameter `external_dataset` stands for, if any."""
    if asked == "auto":
        return "phantom" if data.synthetic else data.entry.external if data.entry else None
    return None if asked is None or asked.lower() == "none" else asked


def external_positive(other: Dataset, data: Dataset, positive: str) -> str | None:
    """The class of `other` that stands for `positive`; None if it holds only controls."""
    if found := same_class(positive, other.classes) or plainly_positive(other.classes):
        return found
    if all(is_negative(label) or same_class(label, data.classes) for label in other.classes):
        return None
    raise InputError(
        f"external_dataset: it is unclear which of {', '.join(other.classes)} in {other.name} are"
        f" cases. Name the cases {positive!r}, or a set of controls alone 'normal', in its folder"
        " or under `labels` in a description."
    )
