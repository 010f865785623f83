"""Datasets, image reading and phantoms."""

import lazy_loader

# The names are in __init__.pyi. Loading on first use spares the decoders to all that need none.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
