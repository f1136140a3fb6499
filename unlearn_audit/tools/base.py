"""What an agent calls."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.tools import KnownQuery
from unlearn_audit.stores.base import Store


@dataclass(frozen=True)
class ToolReply:
    text: str
    """What the model is shown."""
    documents: tuple[Document, ...] = ()
    """The records returned, where the tool can tell them from its own words ("no results for ...")."""
    problem: str = ""
    """Set if the tool is broken, and safe to print. A call that the model got wrong is no problem."""
    unshown: str = ""
    """What came with the reply and is not for the model, such as MCP's `_meta`. It is searched all the same."""


class Tool(ABC):
    name: str
    description: str
    check: KnownQuery | None = None
    retrieves: bool = False
    """Whether its documents also make up the `retrieval` channel."""
    direct: bool = True
    """Whether the audit may call `look_up`."""
    source: Store | None = None
    """All that the tool could ever return, where that can be read in full."""
    records_path: str | None = None
    """Where the agent file says that a reply's records are."""
    introduction: str = ""
    """All else that its server says of itself and its tools. It is searched with the system prompt."""

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The JSON Schema of its arguments."""
        return {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}

    @abstractmethod
    def call(self, argument: str) -> ToolReply:
        """Run a call as the model wrote it: one string, or a JSON object of arguments. Never raises."""

    def look_up(self, text: str) -> ToolReply:
        """Ask for a name or a value, as the audit does when it queries the tool directly."""
        return self.call(text)

    def close(self) -> None:  # noqa: B027 - most tools hold nothing that needs closing
        """End any connection or process."""
