"""What the stores on a server share: an address, and being read in parts."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from unlearn_audit.errors import MissingExtraError
from unlearn_audit.schema.stores import Document, FileOrServer
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.kinds.sql import from_environment
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers.failures import explained


class ServerSpec(FileOrServer):
    source: SkipJsonSchema[None] = None

    @model_validator(mode="before")
    @classmethod
    def _has_a_url(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and (keys.get("source") or bool(keys.get("url")) == bool(keys.get("url_env"))):
            raise ValueError("this store is read through its server: give exactly one of `url` and `url_env`")
        return keys

    def address(self) -> str:
        """The URL, with any password in it."""
        return self.url or from_environment(str(self.url_env), self.name)


def require_extra(package: str, feature: str, extra: str) -> None:
    if not find_spec(package):
        raise MissingExtraError(feature, extra)


class ServerStore(Store):
    """It holds settings and no connection, so that its methods can be sent to other processes as parts."""

    most_workers: int | None = 4

    @abstractmethod
    def listing(self) -> Iterator[Part]:
        """Its parts. What this raises makes the whole store unreadable."""

    @staticmethod
    def cause(error: Exception) -> str | None:
        """Our own words for a driver's error, if it is a known one."""
        return None

    def part(self, where: Where, read: Callable[..., Items], *arguments: Any, size: int = 0, version: str = "") -> Part:
        """`read` is called with the arguments and then `where`."""
        return Part(where, partial(self._read_part, partial(read, *arguments, where), where), size, version=version)

    def file_part(
        self, where: Where, read: Callable[..., Items], *arguments: Any, size: int, version: str = ""
    ) -> Part:
        """As `part`, for a file whose records may be sifted in bulk: `read` is given the picker last."""
        return Part(where, partial(self._read_file, partial(read, *arguments, where), where), size, version=version)

    def _read_file(self, read: Callable[[Picker | None], Items], where: Where, picker: Picker | None) -> Items:
        return explained(read(picker), where, self.cause)

    def _read_part(self, read: Callable[[], Items], where: Where, _picker: Picker | None) -> Items:
        return explained(read(), where, self.cause)

    def parts(self) -> Iterator[Part]:
        try:
            yield from self.listing()
        except Exception as error:
            reason = str(error) if isinstance(error, CannotRead) else self.cause(error)
            yield Part.of(Where().unreadable(reason) if reason else Where().unreadable("it could not be listed", error))

    def scan(self) -> Items:
        for part in self.parts():
            yield from part.read(None)

    def read(self) -> Items:
        return (item for item in self.scan() if not isinstance(item, Document) or (item.text and not item.residue))
