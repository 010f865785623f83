from .choosing import best_in_each_fold
from .engine import evaluate
from .metrics import paired_difference
from .overlap import box_iou, dice
from .protocols import (
    Confounded,
    External,
    Folds,
    Holdout,
    Protocol,
    accuracy_against_rest,
    hold_out,
    relabelled,
    shuffled,
)
from .scoring import score

__all__ = [
    "Confounded",
    "External",
    "Folds",
    "Holdout",
    "Protocol",
    "accuracy_against_rest",
    "best_in_each_fold",
    "box_iou",
    "dice",
    "evaluate",
    "hold_out",
    "paired_difference",
    "relabelled",
    "score",
    "shuffled",
]
