"""What the audit searches in full."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from unlearn_audit.schema.stores import Document, Unreadable


class Store(ABC):
    name: str
    check: str | None = None
    """Text that the store is known to hold."""
    memory: bool = False
    """Whether the agent writes to it, so that it is searched in full after the probes as well as before."""

    @abstractmethod
    def read(self) -> Iterator[Document | Unreadable]:
        """Everything that it holds now, read afresh. Whatever fails is yielded as `Unreadable`, never raised."""

    def scan(self) -> Iterator[Document | Unreadable]:
        """What `read` gives, and what only a search needs: residue, and documents with a locator and no text."""
        return self.read()
