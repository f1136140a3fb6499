"""Everything that the audit searches in full: folders, databases, vector stores, memory and recorded traces."""

from unlearn_audit import registry
from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.outside import OutsideStore
from unlearn_audit.stores.search import SearchAids, control_found, search_store

__all__ = ["SearchAids", "Store", "control_found", "open_store", "search_store"]


def open_store(spec: StoreSpec) -> Store:
    outside = registry.provider("stores", spec.type)
    if outside:
        store: Store = OutsideStore(outside, outside.open(spec), spec.name, spec.check)
    else:
        store = registry.load("stores", spec.type).from_spec(spec)
    store.memory, store.accept = spec.memory, spec.accept
    return store
