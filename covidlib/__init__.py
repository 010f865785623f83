"""Parts for rebuilding COVID-19 detection papers and testing them for leaks."""

import os
import warnings

from covidlib._core.errors import InputError
from covidlib._core.files import PACKAGE, cache_home, is_writable

__all__ = ["InputError"]

if not is_writable(PACKAGE):  # Numba would fail to keep its compiled kernels there
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_home() / "numba"))

# timm's dependencies ask for notebook widgets on import. We use none, on purpose.
warnings.filterwarnings("ignore", "IProgress not found")
# joblib replaces a worker whose memory has grown, as loading torch makes it. No work is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
