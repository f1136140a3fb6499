"""The tools that the built-in agent calls, and that the audit asks directly.

A type of tool is a spec in `schema.tools`, and a module here that is named after its `type` and has `open_spec`.
"""

import contextlib
import importlib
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
            for tool in importlib.import_module(f"{__name__}.{spec.type}").open_spec(spec):
                opened.callback(tool.close)
                tools.append(tool)
        opened.pop_all()
    return tools
