"""One run of one notebook."""

from covidlib.study.anatomy import everyday_pictures, scrambled, with_masks
from covidlib.study.borrowing import borrow
from covidlib.study.ladder import assess, built_by, climb
from covidlib.study.segmenter import lung_segmenter
from covidlib.study.study import Study
from covidlib.study.transfer import TransferStudy

__all__ = [
    "Study",
    "TransferStudy",
    "assess",
    "borrow",
    "built_by",
    "climb",
    "everyday_pictures",
    "lung_segmenter",
    "scrambled",
    "with_masks",
]
