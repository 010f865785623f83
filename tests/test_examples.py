"""The examples in the API reference and the manual run as they are printed."""

import doctest
import re

import pytest
from conftest import ROOT

from covidlib import evaluation, features, imaging, models, selection
from covidlib.results import Run
from covidlib.study import assess

PUBLIC = [getattr(p, name) for p in (imaging, features, selection, models) for name in p.__all__]
ESTIMATORS = [thing for thing in PUBLIC if isinstance(thing, type)]


@pytest.mark.parametrize(
    "thing", [*ESTIMATORS, evaluation.evaluate, Run, assess], ids=lambda t: t.__name__
)
def test_a_docstring_has_an_example_that_gives_what_it_shows(thing, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {thing.__name__: thing}
    example = doctest.DocTestParser().get_doctest(thing.__doc__, names, thing.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_the_manuals_own_estimator_uses_every_hook():
    text = (ROOT / "book" / "manual" / "library.md").read_text()
    (code,) = (c for c in re.findall(r"```python\n(.*?)```", text, re.DOTALL) if "class " in c)
    names = {"__name__": "__main__"}
    exec(code, names)
    assert names["outcome"].summaries[0].keys() == {"fold", "choice", "patients"}
    assert names["outcome"].summaries[0]["patients"] == 20
