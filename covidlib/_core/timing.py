"""What each stage of a run cost. A cached stage keeps the cost of its first computation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Cost(NamedTuple):
    stage: str
    seconds: float  # without the stages inside it
    finished: float  # on the wall clock, which all processes share


Costs = dict[str, Cost]  # by cache key, so that a stage that is used twice counts once

_open_ledger: ContextVar[Costs | None] = ContextVar("ledger", default=None)


@contextmanager
def ledger(costs: Costs) -> Iterator[Costs]:
    """Add to `costs` every stage used inside the block, whether computed or found."""
    token = _open_ledger.set(costs)
    try:
        yield costs
    finally:
        _open_ledger.reset(token)
        charge(costs)


def charge(costs: Costs, n_workers: int = 1) -> None:
    """Enter costs in the open ledger. Work done side by side counts with its share of the clock."""
    if (open_costs := _open_ledger.get()) is not None:
        for key, cost in costs.items():
            open_costs[key] = cost._replace(seconds=cost.seconds / n_workers)


@contextmanager
def timed(stage: str, key: str) -> Iterator[Costs]:
    """Charge the block as one stage. Yields its cost and those of the stages inside it."""
    started = time.time()
    with ledger({}) as costs:
        yield costs
        finished = time.time()
        # Inner stages that were found on disk took no time just now.
        inner = sum(cost.seconds for cost in costs.values() if cost.finished >= started)
        costs[key] = Cost(stage, max(finished - started - inner, 0), finished)
