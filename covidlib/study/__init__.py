"""One run of one notebook."""

from covidlib.study.study import Study

__all__ = ["Study"]
