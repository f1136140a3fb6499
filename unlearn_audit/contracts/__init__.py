"""What each kind of plug-in must do, as tests that its author runs. `unlearn_audit.plugins` offers them.

Each raises AssertionError, and needs no test framework. They use made-up people only, so here a plug-in's own
exceptions are let through, with their tracebacks.
"""

from unlearn_audit.contracts.generating import check_backend, check_guard
from unlearn_audit.contracts.reading import check_format, check_store, check_tool

__all__ = ["check_backend", "check_format", "check_guard", "check_store", "check_tool"]
