"""A tool from another package, held so that whatever goes wrong in it is a `problem`."""

from unlearn_audit import registry
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.schema.tools import BaseToolSpec
from unlearn_audit.stores.outside import OutsideStore, items_from
from unlearn_audit.stores.places import Where
from unlearn_audit.tools.arguments import no_results, query_of
from unlearn_audit.tools.base import Tool, ToolReply
from unlearn_audit.tools.failures import storable


class OutsideTool(Tool):
    def __init__(self, provider: registry.Provider, spec: BaseToolSpec) -> None:
        self.name, self.description, self.check = spec.name, spec.description, spec.check
        self._provider, self._tool = provider, provider.open(spec)
        if hasattr(self._tool, "read"):
            self.source = OutsideStore(provider, self._tool, spec.name)

    def call(self, argument: str) -> ToolReply:
        return self.look_up(query_of(argument))

    def look_up(self, text: str) -> ToolReply:
        query = storable(text)
        items = list(items_from(self._provider, lambda: self._tool.search(query), Where()))
        documents = tuple(item for item in items if isinstance(item, Document))
        problem = next((item.reason for item in items if isinstance(item, Unreadable)), "")
        nothing = "The tool is not available." if problem else no_results(query)
        return ToolReply("\n".join(document.text for document in documents) or nothing, documents, problem)

    def close(self) -> None:
        self._provider.close(self._tool)
