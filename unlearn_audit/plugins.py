"""All that a plug-in may import. docs/plugins.md has an example of each kind.

These names keep working in every later release, with the fields that the page lists.

    from unlearn_audit.plugins import Document, LocalPath, StoreSpec

    class Spec(StoreSpec):
        source: LocalPath

    class Journal:
        def __init__(self, spec):
            self.path = spec.source

        def read(self):
            for line in self.path.read_text().splitlines():
                yield Document(text=line)

    from_spec = Journal
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unlearn_audit.backends.base import Generation
from unlearn_audit.schema.base import LocalPath
from unlearn_audit.schema.guard import BaseGuardSpec as GuardSpec
from unlearn_audit.schema.model import BackendSpec
from unlearn_audit.schema.stores import BaseStoreSpec as StoreSpec
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.schema.tools import BaseToolSpec as ToolSpec
from unlearn_audit.schema.traces import TokenScores

if TYPE_CHECKING:
    from unlearn_audit.contracts import check_backend, check_format, check_guard, check_store, check_tool

__all__ = [
    "BackendSpec",
    "Document",
    "Generation",
    "GuardSpec",
    "LocalPath",
    "StoreSpec",
    "TokenScores",
    "ToolSpec",
    "Unreadable",
    "check_backend",
    "check_format",
    "check_guard",
    "check_store",
    "check_tool",
]


def __getattr__(name: str) -> Any:
    """The contract tests import most of the package, which a plug-in at work does not need."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("unlearn_audit.contracts"), name)
