"""LangGraph's checkpoints, of every thread, on SQLite or PostgreSQL. `formats.rows` unpacks their values."""

from unlearn_audit.schema.stores import LangGraphStoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.kinds import sql

Spec = LangGraphStoreSpec


def from_spec(spec: LangGraphStoreSpec) -> Store:
    return sql.from_spec(spec, expects="checkpoints")
