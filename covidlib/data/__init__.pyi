from .dataset import Dataset, joined
from .images import read_image
from .loading import load_dataset, phantom_dataset
from .phantoms import make_phantoms, write_phantoms

__all__ = [
    "Dataset",
    "joined",
    "load_dataset",
    "make_phantoms",
    "phantom_dataset",
    "read_image",
    "write_phantoms",
]
