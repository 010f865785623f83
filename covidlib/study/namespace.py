"""Watching a notebook's variables and cells, so that a run records what was really done."""

import ast
import difflib
from collections.abc import Mapping, MutableMapping
from typing import Any

from covidlib._core.errors import InputError
from covidlib.papers import Paper
from covidlib.papers.cells import cell_hash, sealed_cells
from covidlib.papers.settings import check_parameters

# Any other parameter changes the method or the data, and then the paper's numbers do not apply.
CHOOSE_WHAT_RUNS = {"models", "protocols", "external_dataset", "show_images", "output_dir"}
LEAVE_THE_METHOD = CHOOSE_WHAT_RUNS | {"weights", "weights_dir", "seed", "device", "n_jobs"}


class Namespace:
    """A notebook's ``globals()``, or a plain mapping of parameters, and its checked `settings`."""

    def __init__(
        self, paper: Paper, variables: Mapping[str, Any], earlier: Namespace | None
    ) -> None:
        self.paper, self.variables = paper, variables
        self._is_globals = "__builtins__" in variables
        self._history: list[str] = variables.get("_ih", [])  # IPython's list of the cells run
        self._first_cell = max(len(self._history) - 1, 0)
        self.settings = check_parameters(paper, self._given() | dict.fromkeys(self._misspelt()))
        if self._is_globals and isinstance(variables, MutableMapping):
            variables.update(self.settings.model_dump())  # so that cells use the checked values
        self._classifiers: list[Any] = []  # those evaluated under these settings
        self._outdated: list[Any] = []  # and under earlier ones
        if earlier:
            changed = self._differences(dict(earlier.settings)) - CHOOSE_WHAT_RUNS - {"dataset"}
            self._outdated = earlier._outdated + (earlier._classifiers if changed else [])

    def check_unchanged(self) -> None:
        """Refuse to go on if a parameter has changed since the study began."""
        if changed := self._differences(dict(check_parameters(self.paper, self._given()))):
            raise InputError(
                f"{', '.join(sorted(changed))} changed after the study was made, so the results"
                " would be recorded under the old value. Run all cells again, from the first."
            )

    def check_up_to_date(self, model: str, classifier: Any) -> None:
        """Refuse a pipeline whose cell was not run again after a parameter changed."""
        if any(classifier is old for old in self._outdated):
            raise InputError(
                f"{model} was built before a parameter changed."
                " Run all cells again, from the first."
            )
        self._classifiers.append(classifier)

    def has_the_papers_settings(self) -> bool:
        changed = self._differences(self.paper.defaults()) - LEAVE_THE_METHOD
        return not changed and self.settings.weights != "random"

    def runs_the_papers_code(self) -> bool:
        """Whether every cell that could change a result since the study began is the paper's."""
        cells, sealed = self._history[self._first_cell :], sealed_cells(self.paper)
        return bool(cells) and all(cell_hash(c) in sealed or self._only_looks(c) for c in cells)

    def _differences(self, others: Mapping[str, Any]) -> set[str]:
        return {name for name, value in self.settings if others.get(name) != value}

    def _given(self) -> dict[str, Any]:
        names = self.paper.defaults() if self._is_globals else self.variables
        return {name: self.variables[name] for name in names if name in self.variables}

    def _misspelt(self) -> list[str]:
        """Names that are nearly a parameter's, set since the parameters' cell was last run."""
        parameters, sealed, names = list(self.paper.defaults()), sealed_cells(self.paper), set()
        for cell in reversed(self._history):
            assigned = _assigned(cell)
            if cell_hash(cell) not in sealed:
                names |= assigned
            if len(assigned & set(parameters)) > len(parameters) / 2:
                break
        unknown = sorted(names - set(parameters))
        return [name for name in unknown if difflib.get_close_matches(name, parameters, cutoff=0.8)]

    def _only_looks(self, cell: str) -> bool:
        """Whether a cell calls nothing and sets only parameters, which are checked anyway."""
        nodes = list(ast.walk(_parsed(cell)))
        changed = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store | ast.Del)]
        acting = ast.Call | ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
        return not any(isinstance(node, acting) for node in nodes) and all(
            ast.unparse(node) in self.paper.defaults() for node in changed
        )


def _assigned(cell: str) -> set[str]:
    """The names that a cell sets to a plain value."""
    plain = ast.Constant | ast.UnaryOp | ast.List | ast.Tuple
    lines = [
        n for n in _parsed(cell).body if isinstance(n, ast.Assign) and isinstance(n.value, plain)
    ]
    return {target.id for line in lines for target in line.targets if isinstance(target, ast.Name)}


def _parsed(cell: str) -> ast.Module:
    try:
        return ast.parse(cell)
    except SyntaxError:  # then it never ran
        return ast.parse("")
