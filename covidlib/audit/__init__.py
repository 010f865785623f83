"""``covidlib audit``: can a dataset's classes be told apart without the lungs?"""

from covidlib.audit.checks import Audit, audit
from covidlib.audit.findings import Finding, findings
from covidlib.audit.page import write_report

__all__ = ["Audit", "Finding", "audit", "findings", "write_report"]
