import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from covidlib._core import cache
from covidlib._core.files import PACKAGE
from covidlib._core.fingerprint import fingerprint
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
        "from covidlib import fingerprint as f, selection as s; print(f.fingerprint(s.RFINCA()))"
    )

    def key_after(module, line):
        with (tmp_path / "covidlib" / module).open("a") as file:
            file.write(line)
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)

    original = key_after("models/svm.py", "UNRELATED = 1\n")
    assert original.decode().strip() == fingerprint(RFINCA())
    assert key_after("selection/manhattan.py", "# a comment\n") == original
    assert key_after("selection/manhattan.py", "PANEL = 64\n") != original


def test_a_found_stage_reports_what_it_and_its_parts_first_cost(empty_cache):
    def outer():
        return cache.cached("inner", "bb", lambda: 1) + 1

    with cache.ledger({}) as first:
        assert cache.cached("outer", "aa", outer) == 2
    with cache.ledger({}) as second:
        assert cache.cached("outer", "aa", pytest.fail) == 2
    assert second == first
    assert {stage for stage, _ in first.values()} == {"inner", "outer"}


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
