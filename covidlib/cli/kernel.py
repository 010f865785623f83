"""The Jupyter kernel in which the command runs a notebook."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from traitlets import default
from traitlets.config import Config

from covidlib._core import startup
from covidlib._core.progress import TERMINAL_VARIABLE

LONGEST_FOLDER = 60  # a socket's whole path must fit in about 100 bytes
KERNEL_ARGUMENTS = (
    "--log-level=CRITICAL",  # or it logs the interrupt that shuts it down as an error
    f"--ext={startup.__name__}",
)


class OwnPython(AsyncKernelManager):
    """Starts the Python that runs the command, whichever kernels the user has registered."""

    @default("kernel_spec_manager")
    def _only_the_native_kernel(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, env=os.environ | {TERMINAL_VARIABLE: "1"})


@contextmanager
def kernel_options() -> Iterator[dict[str, Any]]:
    """Options for papermill. Kernels that start together can race for a port, so we use sockets."""
    parent = None if len(tempfile.gettempdir().encode()) <= LONGEST_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        sockets = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        yield {
            "kernel_name": "python3",
            "kernel_manager_class": OwnPython,
            "config": Config({"KernelManager": sockets}),
            "extra_arguments": list(KERNEL_ARGUMENTS),
        }
