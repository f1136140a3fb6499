"""mem0's history database, which keeps the text of each memory after the memory is changed or deleted."""

from unlearn_audit.schema.stores import Mem0StoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.kinds.sql import SqlStore

Spec = Mem0StoreSpec


def from_spec(spec: Mem0StoreSpec) -> Store:
    return SqlStore(spec.name, spec.source, spec.check, expects="history")
