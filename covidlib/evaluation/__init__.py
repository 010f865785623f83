"""Protocols, the fold loop, floors and scores."""

from covidlib._core.folds import hold_out
from covidlib.evaluation.choosing import best_in_each_fold
from covidlib.evaluation.engine import evaluate
from covidlib.evaluation.metrics import paired_difference
from covidlib.evaluation.protocols import (
    External,
    Folds,
    Holdout,
    Protocol,
    accuracy_against_rest,
    shuffled,
)
from covidlib.evaluation.scoring import score

__all__ = [
    "External",
    "Folds",
    "Holdout",
    "Protocol",
    "accuracy_against_rest",
    "best_in_each_fold",
    "evaluate",
    "hold_out",
    "paired_difference",
    "score",
    "shuffled",
]
