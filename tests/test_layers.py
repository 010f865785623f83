"""Imports run one way: a module imports from its own package, or from an earlier line."""

from covidlib._core.files import PACKAGE
from covidlib._core.fingerprint import parse

ORDER = """
    _core
    data
    papers imaging features selection models evaluation
    results
    batches
    report study
    audit
    cli
    __main__ __init__
"""
LEVELS = {name: n for n, line in enumerate(ORDER.splitlines()) for name in line.split()}


def test_no_module_imports_from_its_own_level_or_above():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in parse(path.read_bytes(), path)[1]:
            if name.startswith("covidlib."):
                other = name.split(".")[1]
                assert other == own or LEVELS[other] < LEVELS[own], f"{path} imports {other}"


def test_relative_imports_are_seen():
    source = b"from . import svm\nfrom ..cli.jobs import Job"
    found = parse(source, PACKAGE / "models" / "new.py")[1]
    assert {"covidlib.models.svm", "covidlib.cli.jobs"} <= found
