"""One reading of a store's vectors for all tickets, at each moment. Each ticket compares them under its own key."""

from contextlib import suppress
from functools import partial

from unlearn_audit.schema.stores import Unreadable
from unlearn_audit.schema.traces import Moment
from unlearn_audit.stores import Store
from unlearn_audit.stores.vectors import holdings
from unlearn_audit.stores.vectors.rows import Holdings, NotSought, RawBytes, VectorBatch, Wanted

MOST_BYTES = 200 * 2**20
_BYTES_AN_ITEM = 2000

Held = list[VectorBatch | RawBytes | NotSought | Unreadable]


class HeldVectors:
    """A store whose vectors do not fit in memory is read for each ticket."""

    def __init__(self) -> None:
        self._moment: Moment | None = None
        self._held: dict[str, Held | None] = {}
        self._room = MOST_BYTES

    def of(self, store: Store, moment: Moment, wanted: Wanted) -> Holdings:
        if moment != self._moment:
            self._moment, self._held, self._room = moment, {}, MOST_BYTES
        if store.name not in self._held:
            self._held[store.name] = None
            with suppress(Exception):  # Each ticket's own reading then meets that failure, and reports it.
                self._held[store.name] = self._read(store)
        held = self._held[store.name]
        return holdings(store, wanted) if held is None else iter(held)

    def _read(self, store: Store) -> Held | None:
        held: Held = []
        room = self._room
        for item in holdings(store):
            room -= _BYTES_AN_ITEM
            if isinstance(item, VectorBatch):
                room -= item.matrix.nbytes + _BYTES_AN_ITEM * len(item.matrix)
            if isinstance(item, RawBytes):
                blocks = []
                for block in item.blocks():
                    blocks.append(block)
                    room -= len(block)
                    if room < 0:
                        return None
                item = item._replace(blocks=partial(iter, blocks))
            if room < 0:
                return None
            held.append(item)
        self._room = room
        return held
