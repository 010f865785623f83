"""The ``covidlib`` command."""

from covidlib.cli.arguments import main

__all__ = ["main"]
