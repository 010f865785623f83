"""Finding a function that a user names, as ``folder/mine.py:build`` or ``package.module:build``."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from covidlib._core.errors import InputError


def names_a_file(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py")


def source_of(name: str, parameter: str) -> Path:
    """The file that should define the function."""
    place, _, function = name.rpartition(":")
    if not (place and function.isidentifier()):
        raise InputError(f"{parameter}: write {name!r} as FILE.py:FUNCTION, such as mine.py:build.")
    path = Path(place if names_a_file(name) else place.replace(".", "/") + ".py").expanduser()
    if path.is_file():
        return path.absolute()
    try:
        return Path(find_spec(place).origin)  # type: ignore[arg-type, union-attr]
    except ImportError, AttributeError, TypeError, ValueError:
        raise InputError(
            f"{parameter}: there is no file or module {place!r}. Give the file's full path."
        ) from None


def function_named(name: str, parameter: str) -> Callable[..., Any]:
    path, (place, _, function) = source_of(name, parameter), name.rpartition(":")
    is_in_package = not names_a_file(name) and "." in place
    found = getattr(import_module(place) if is_in_package else _executed(path), function, None)
    if not callable(found):
        raise InputError(f"{parameter}: {path.name} defines no function {function}.")
    return found


def _executed(path: Path) -> ModuleType:
    """Run the file afresh, under a name that cannot be imported afterwards.

    Its classes then travel to worker processes whole, as a notebook's do. By name, a worker could
    go on using the file as it was before an edit.
    """
    spec = spec_from_file_location("users_file", path)
    assert spec and spec.loader
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the files beside it
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        # From the source, since Python's own cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path.name, "exec"), vars(module))
    finally:
        del sys.modules[spec.name]
    return module
