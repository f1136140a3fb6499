"""What the audit searches in full."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from unlearn_audit.schema.stores import Acceptance
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import Items, Where


class Store(ABC):
    name: str
    check: str | None = None
    """Text that the store is known to hold."""
    memory: bool = False
    """Whether the operator declares that the agent writes to it."""
    accept: tuple[Acceptance, ...] = ()
    left_out: str = ""
    """What its server may hold beyond the store, such as "other databases". The certificate says so."""
    most_workers: int | None = None
    """How many parts may be read at once, where each takes a connection to a server."""
    may_be_vast = False
    """Such a store is searched last, when the others have given all that there is to seek."""

    @abstractmethod
    def read(self) -> Items:
        """Everything that it holds now, read afresh. Whatever fails is yielded as `Unreadable`, never raised."""

    def scan(self) -> Items:
        """What `read` gives, and what only a search needs: residue, and documents with a locator and no text."""
        return self.read()

    def parts(self) -> Iterator[Part]:
        """Between them they give all that `scan` does. A listing that fails says so with `Part.of(unreadable)`."""
        yield Part(Where(), lambda _: self.scan(), portable=False)

    def held_still(self) -> AbstractContextManager[object]:
        """Entered before the parts are listed and left once they are read, for a store that can offer a snapshot."""
        return nullcontext()
