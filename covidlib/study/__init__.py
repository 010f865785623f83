"""One run of one notebook."""

import lazy_loader

# The names are in __init__.pyi. Loading on first use spares most notebooks seconds of imports.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
