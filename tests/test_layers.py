"""Imports run one way: a module imports from its own package, or from an earlier line."""

import ast

from covidlib._core.files import PACKAGE

ORDER = """
    errors progress memory stack decision
    files hardware limits folds
    fingerprint papers results
    cache settings provenance
    per_image
    data
    imaging features selection models
    evaluation anatomy
    report records runner
    study audit grids publishing
    batch book
    cli
    __main__ __init__
"""
LEVELS = {name: n for n, line in enumerate(ORDER.splitlines()) for name in line.split()}


def test_no_module_imports_from_its_own_level_or_above():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("covidlib"):
                other = f"{node.module}.{node.names[0].name}".split(".")[1]
                assert other == own or LEVELS[other] < LEVELS[own], f"{path} imports {other}"
