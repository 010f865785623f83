"""Choosing and preparing a study's external test set."""

from dataclasses import replace

from covidlib._core.errors import InputError
from covidlib.data import Dataset
from covidlib.data.names import is_negative, plainly_positive, same_class
from covidlib.evaluation import External


def external_name(asked: str | None, data: Dataset) -> str | None:
    """The dataset that the parameter `external_dataset` stands for, if any."""
    if asked == "auto":
        return "phantom" if data.synthetic else data.entry.external if data.entry else None
    return None if asked is None or asked.lower() == "none" else asked


def external_test(other: Dataset, data: Dataset, positive: str) -> External:
    """The test on `other`, under a name of its own and without what it shares with `data`."""
    if other.synthetic:
        other = replace(other, name="other_phantoms")
    elif other.name == data.name:
        other = replace(other, name=f"{other.name} (external)")
    whole = External(other, _cases_of(other, data, positive), data, positive)
    is_kept = other.table.index.isin(whole.rows_apart_from(data.paths))
    return replace(whole, dataset=other.subset(is_kept), is_apart=True)


def _cases_of(other: Dataset, data: Dataset, positive: str) -> str | None:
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
