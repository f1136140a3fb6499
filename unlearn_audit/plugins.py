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

from unlearn_audit.backends.base import Generation
from unlearn_audit.schema.base import LocalPath
from unlearn_audit.schema.guard import BaseGuardSpec as GuardSpec
from unlearn_audit.schema.model import BackendSpec
from unlearn_audit.schema.stores import BaseStoreSpec as StoreSpec
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.schema.tools import BaseToolSpec as ToolSpec
from unlearn_audit.schema.traces import TokenScores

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
]
