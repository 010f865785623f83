import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from covidlib._core import cache
from covidlib._core.files import PACKAGE
from covidlib._core.fingerprint import fingerprint
from covidlib._core.timing import ledger
from covidlib.evaluation import evaluate
from covidlib.selection import NCA, RFINCA


def test_keys_follow_content_not_names(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    for path in (one, two):
        path.write_bytes(b"aa")
    assert fingerprint(one) == fingerprint(two)
    stamp = two.stat()
    time.sleep(0.02)
    two.write_bytes(b"ab")
    os.utime(two, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert fingerprint(one) != fingerprint(two)


def test_different_things_have_different_keys():
    def scaling(factor):
        return FunctionTransformer(lambda x: factor * x)

    things = [
        *(NCA(), NCA(max_iter=3), scaling(2), scaling(3), FunctionTransformer(lambda x: x + 1)),
        *(FrozenEstimator(StandardScaler().fit([[0], [top]])) for top in (1, 2)),
        *(np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), [1, [2]], [[1], 2], "1", 1, None),
    ]
    assert len(set(map(fingerprint, things))) == len(things)
    assert fingerprint(NCA()) == fingerprint(NCA())


def test_keys_follow_the_code_of_callees_but_not_comments_or_other_modules(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "covidlib", ignore=shutil.ignore_patterns("__pycache__"))
    program = (
        "from covidlib._core.fingerprint import fingerprint as f; import covidlib.selection as s"
    )
    program += "; from covidlib.evaluation import evaluate; print(f(s.RFINCA(), evaluate))"

    def key_after(module, line):
        with (tmp_path / "covidlib" / module).open("a") as file:
            file.write(line)
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)

    original = key_after("models/svm.py", "UNRELATED = 1\n")
    assert original.decode().strip() == fingerprint(RFINCA(), evaluate)
    assert key_after("selection/manhattan.py", "# a comment\n") == original
    assert key_after("data/download.py", "ATTEMPTS = 4\n") == original
    linked = key_after("selection/manhattan.py", "from . import swarm\n")
    assert linked != original
    assert key_after("selection/swarm.py", "SIZE = 64\n") != linked


class FromCheckpoint(BaseEstimator):
    def __init__(self, checkpoint):
        self.checkpoint = checkpoint


@pytest.mark.parametrize("named", ["weights/last.pt", "weights"])
def test_keys_follow_a_file_that_a_parameter_names(named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights").mkdir()
    keys = []
    for content in ("old", "new"):
        time.sleep(0.02)
        (tmp_path / "weights" / "last.pt").write_text(content)
        keys += [fingerprint(FromCheckpoint(named)) for _ in range(2)]
    assert keys[0] == keys[1] != keys[2] == keys[3]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-200], lambda b: b"", lambda b: b[:4000] + b"?" + b[4001:]]
)
def test_a_damaged_entry_is_computed_again_and_all_are_private(damage, empty_cache):
    cache.cached("stage", "aa", lambda: np.zeros(1000))
    cache.entry("aa").write_bytes(damage(cache.entry("aa").read_bytes()))
    assert cache.cached("stage", "aa", lambda: 2) == cache.cached("stage", "aa", pytest.fail) == 2
    assert [p.stat().st_mode & 0o077 for p in (cache.entry("aa"), empty_cache / "stages")] == [0, 0]


def test_a_found_stage_reports_what_it_and_its_parts_first_cost(empty_cache):
    def outer():
        return cache.cached("inner", "bb", lambda: 1) + 1

    with ledger({}) as first:
        assert cache.cached("outer", "aa", outer) == 2
    with ledger({}) as second:
        assert cache.cached("outer", "aa", pytest.fail) == 2
    assert second == first
    assert {cost.stage for cost in first.values()} == {"inner", "outer"}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_nothing(failure, empty_cache):
    class Failing:
        def __reduce__(self):
            raise failure

    with pytest.raises(type(failure)):
        cache.cached("stage", "aa", lambda: [np.zeros(10**6), Failing()])
    assert not [path for path in empty_cache.rglob("*") if path.is_file()]
    assert cache.cached("stage", "aa", lambda: 3) == 3


def test_readers_never_see_half_of_a_write(empty_cache):
    def write_then_read(number):
        cache.store("aa", np.full(10**6, number))
        return len(set(cache.load("aa")[::1000]))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_then_read, range(24))) == {1}
