import os
from pathlib import Path

import pytest

from covidlib._core.startup import trim_overhead
from covidlib.data.download import lacking
from covidlib.data.manifest import registries

ROOT = Path(__file__).parent.parent


def pytest_configure():
    trim_overhead()


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):  # the workers of one run share their work
        folder = folder.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COVIDLIB_CACHE", str(folder / "cache"))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COVIDLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_sample():
    """Tests never download datasets. CI has the sample, and must not skip."""
    if len(lacking(registries([], sample=True))):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the real sample: run `covidlib data fetch --sample`, or set COVIDLIB_DATA")
