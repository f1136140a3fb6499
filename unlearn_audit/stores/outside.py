"""Stores and file formats from other packages, held so that whatever goes wrong in one is `Unreadable`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from unlearn_audit import registry
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.places import Items, Where


def items_from(provider: registry.Provider, read: Callable[[], Iterable[Any]], where: Where) -> Items:
    """What a plug-in reads, placed inside `where`."""
    try:
        for number, item in enumerate(read(), 1):
            yield _placed(item, number, where)
    except registry.PLUGIN_FAILURES as error:
        # With no locator, no `accept` covers it: a reviewer answers for a file, and not for broken code.
        yield Where(where.place).unreadable(f"the {provider} failed", error)


def _placed(item: Any, number: int, where: Where) -> Document | Unreadable:
    if not isinstance(item, Document | Unreadable):
        raise TypeError("A plug-in yields only Document and Unreadable.")
    place = item.place or f"record {number}"
    inside = where.at(place, item.locator or place)
    if isinstance(item, Unreadable):
        return inside.unreadable(item.reason)
    return item.model_copy(update=inside.document(item.text).model_dump(include={"text", "place", "locator"}))


@dataclass
class OutsideStore(Store):
    provider: registry.Provider
    reader: Any
    """Whatever the plug-in's `from_spec` gave."""
    name: str
    check: str | None = None

    def read(self) -> Items:
        return items_from(self.provider, lambda: self.reader.read(), Where())
