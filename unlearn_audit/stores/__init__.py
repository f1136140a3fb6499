"""Everything that the audit searches in full: folders, databases, vector stores, memory and recorded traces."""

from importlib import import_module

from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.search import control_found, search_store

__all__ = ["Store", "control_found", "open_store", "search_store"]


def open_store(spec: StoreSpec) -> Store:
    store: Store = import_module(f"{__name__}.kinds.{spec.type}").from_spec(spec)
    store.memory, store.accept = spec.memory, spec.accept
    return store
