"""File formats from other packages. They see a file's name and bytes, and nothing of `Entry`."""

import io
from collections.abc import Iterator
from typing import IO, Any

from unlearn_audit import registry
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.outside import items_from
from unlearn_audit.stores.places import Items


def claimants(entry: Entry) -> list[registry.Provider]:
    """All that recognise the file. Each reads it, so that the order of installation decides nothing."""
    return [offer for offer in registry.providers("formats") if _claims(offer, entry)]


def _claims(offer: registry.Provider, entry: Entry) -> bool:
    head = bytes(entry.head())
    try:
        return bool(registry.load("formats", offer.name).recognises(entry.name, head))
    except registry.PLUGIN_FAILURES:
        return True  # `read_with` reports it.


def _own_stream(entry: Entry) -> IO[bytes]:
    """One that the plug-in may close, or seek in from its end."""
    if entry.path:
        return entry.path.open("rb")
    data = entry.whole()
    entry.stream.seek(0)
    return io.BytesIO(data)


def read_with(offer: registry.Provider, entry: Entry) -> Items:
    silent, head = True, bytes(entry.head())
    with _own_stream(entry) as stream:

        def read() -> Iterator[Any]:
            plugin = registry.load("formats", offer.name)
            if plugin.recognises(entry.name, head):
                yield from plugin.read(stream)

        for item in items_from(offer, read, entry.where):
            silent = False
            yield item
    if silent:
        yield entry.where.unreadable(f"the {offer} recognised it, and read nothing")
