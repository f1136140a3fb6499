"""What the audit searches in full."""

from abc import ABC, abstractmethod

from unlearn_audit.schema.stores import Acceptance
from unlearn_audit.stores.places import Items


class Store(ABC):
    name: str
    check: str | None = None
    """Text that the store is known to hold."""
    memory: bool = False
    """Whether the operator declares that the agent writes to it."""
    accept: tuple[Acceptance, ...] = ()

    @abstractmethod
    def read(self) -> Items:
        """Everything that it holds now, read afresh. Whatever fails is yielded as `Unreadable`, never raised."""

    def scan(self) -> Items:
        """What `read` gives, and what only a search needs: residue, and documents with a locator and no text."""
        return self.read()
