"""The tools that an agent file may list."""

from typing import Literal

from unlearn_audit.schema.base import LocalPath, Record, Text


class Check(Record):
    """A query whose reply is known: a tool's control, where it holds no retained subject."""

    query: Text
    expect: Text


class LocalToolSpec(Record):
    name: Text
    type: Literal["records", "retrieval"]
    source: LocalPath
    description: str = ""
    check: Check | None = None


ToolSpec = LocalToolSpec
