from .anatomy import everyday_pictures, scrambled, with_masks
from .borrowing import borrow
from .ladder import assess, built_by, climb
from .segmenter import lung_segmenter
from .study import Study
from .transfer import TransferStudy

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
