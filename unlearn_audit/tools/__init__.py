"""The tools that the built-in agent calls, and that the audit asks directly.

A type of tool is a module that the registry lists. Its `from_spec` gives a `Tool` for each of the spec's `tool_names`.
"""

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unlearn_audit.schema.tools import ToolSpec
    from unlearn_audit.tools.base import Tool


def open_tools(specs: "Iterable[ToolSpec]") -> "list[Tool]":
    """One tool for each of the specs' `tool_names`, in order. One that cannot start has a `problem` in every reply."""
    tools: list[Tool] = []
    with contextlib.ExitStack() as opened:
        for spec in specs:
            for tool in _open(spec):
                opened.callback(tool.close)
                tools.append(tool)
        opened.pop_all()
    return tools


def _open(spec: "ToolSpec") -> "list[Tool]":
    # Imported here, since a Python tool's worker process imports this package and should start at once.
    from unlearn_audit import registry
    from unlearn_audit.tools.outside import OutsideTool

    outside = registry.provider("tools", spec.type)
    return [OutsideTool(outside, spec)] if outside else registry.load("tools", spec.type).from_spec(spec)
