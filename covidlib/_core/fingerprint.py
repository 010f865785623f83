"""Cache keys that change whenever the data, a parameter or the code behind a stage does."""

import ast
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from covidlib._core.files import PACKAGE

# Python may be running a module as it was on import or, after a reload, as it is now.
SOURCES_ON_IMPORT = {path: path.read_bytes() for path in PACKAGE.rglob("*.py")}


def fingerprint(*values: Any) -> str:
    """Hash arrays, files, estimators and functions by what they hold, not by where they are."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece.encode() + b"\0" if isinstance(piece, str) else piece)
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    """A file's SHA-256, read again only if the file has been touched."""
    status = path.stat()
    return _file_hash(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.cache
def _file_hash(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pieces(value: Any) -> Iterator[str | memoryview]:
    if value is None or isinstance(value, str | int | float | np.generic):
        yield repr(value)
    elif isinstance(value, Path):
        yield file_hash(value) if value.is_file() else str(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype}{value.shape}"
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, list | tuple | range | np.ndarray):
        yield f"[{len(value)}"
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, dict):
        yield from _pieces(sorted(value.items()))
    elif isinstance(value, FrozenEstimator):
        yield from _pieces((value.estimator, vars(value.estimator)))
    elif isinstance(value, BaseEstimator):
        # `cache_key` names what the parameters do not: weight files, the device, the precision.
        outside = value.cache_key() if hasattr(value, "cache_key") else None
        parameters = value.get_params(deep=False)
        named = list(_named_files(parameters))
        yield from _pieces((type(value).__mro__[:-1], parameters, outside, named))
    elif isinstance(value, functools.partial):
        yield from _pieces((value.func, value.args, value.keywords))
    elif inspect.isclass(value) or inspect.isfunction(value):
        yield value.__qualname__
        yield _code_hash(value)
    else:
        yield joblib.hash(value)


def _named_files(value: Any) -> Iterator[Any]:
    """The state of each file or folder that a parameter names, such as a checkpoint."""
    if isinstance(value, functools.partial):
        yield from _named_files((value.args, value.keywords))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _named_files(item)
    elif isinstance(value, str | Path) and value:
        with suppress(OSError, RuntimeError, ValueError):  # most text is no path
            path = Path(value).expanduser()
            if path.is_file():
                yield file_hash(path)
            else:  # a folder may be large, so its files are judged by their stamps
                yield {file.name: file.stat().st_ctime_ns for file in path.iterdir()}


def _code_hash(definition: Any) -> str:
    module = definition.__module__
    package = module.partition(".")[0]
    if package == "covidlib" and "<" not in definition.__qualname__:
        return _module_hash(module)
    if version := _version(package):
        return f"{module} {version}"
    # A user's own code. Pickling covers what a notebook or a closure defines, with its globals.
    source = getattr(sys.modules.get(module), "__file__", None)
    pickled = hashlib.sha256(cloudpickle.dumps(definition)).hexdigest()
    return pickled + (file_hash(Path(source)) if source else "")


def _version(package: str) -> str:
    return str(getattr(sys.modules.get(package), "__dict__", {}).get("__version__", ""))


def _module_hash(module: str) -> str:
    """Hash a module, the covidlib modules it imports, and its libraries' versions."""
    found: set[str] = set()
    seen, pending = set(), {module}
    while pending:
        name = pending.pop()
        seen.add(name)
        if not name.startswith("covidlib"):
            found.add(f"{name} {_version(name.partition('.')[0])}")
        for path in _source_files(name):
            current = path.read_bytes()
            for source in {current, SOURCES_ON_IMPORT.get(path, current)}:
                code, imports = parse(source, path)
                found.add(code)
                pending |= imports - seen
    return hashlib.sha256(repr(sorted(found)).encode()).hexdigest()


@functools.cache
def _source_files(module: str) -> list[Path]:
    """A covidlib module's file. A package that loads lazily has its imports in a stub."""
    stem = PACKAGE.parent.joinpath(*module.split("."))
    paths = [stem.with_suffix(".py"), stem / "__init__.py", stem / "__init__.pyi"]
    return [path for path in paths if module.startswith("covidlib") and path.is_file()]


@functools.cache
def parse(source: bytes, path: Path) -> tuple[str, frozenset[str]]:
    """A hash of a module without its comments and docstrings, and the full names it imports."""
    tree, package = ast.parse(source), ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    imports = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []  # never runs
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            imports |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), frozenset(imports)
