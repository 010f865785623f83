"""Quicker starts for the command's own processes. A user's Python is left as it is."""

import gc
import sys


def trim_overhead() -> None:
    # Our libraries hold a million lasting objects. Python would search them all for garbage
    # many times as they are imported.
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    # jsonschema does without this package, which builds grammars for a second or two on import.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def load_ipython_extension(shell: object) -> None:
    trim_overhead()
