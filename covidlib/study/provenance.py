"""The software and hardware behind a run."""

import os
import platform
import subprocess
from collections import defaultdict
from typing import Any

import torch

from covidlib._core.files import PACKAGE
from covidlib._core.hardware import arithmetic
from covidlib._core.timing import Costs
from covidlib._core.versions import package_versions


def provenance(device: str) -> dict[str, Any]:
    kind, precision = arithmetic(device)
    return {
        "commit": _commit(),
        "versions": {"python": platform.python_version()} | package_versions(),
        "hardware": {
            "cpu": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
            "cores": os.cpu_count(),
            "threads": torch.get_num_threads(),
            "device": torch.cuda.get_device_name() if kind == "cuda" else kind,
            "network_precision": precision,
        },
    }


def seconds_by_stage(costs: Costs) -> dict[str, float]:
    """The costliest first."""
    seconds: dict[str, float] = defaultdict(float)
    for cost in costs.values():
        seconds[cost.stage] += cost.seconds
    return {stage: round(seconds[stage], 1) for stage in sorted(seconds, key=lambda s: -seconds[s])}


def _commit() -> str | None:
    """The checkout's commit, marked if the library or a notebook differs from it."""
    if not (PACKAGE.parent / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(PACKAGE.parent), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    changed = git("status", "--porcelain", "covidlib", "notebooks")
    return git("rev-parse", "HEAD") + ("-modified" if changed else "")
