"""Keeps a database's records in memory from one search to the next, where that is far cheaper than reading them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores import Store
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.seeking import Item

_MOST_BYTES, _BYTES_AN_ITEM = 300 * 2**20, 1000


class SpareMemory:
    """The memory that all the stores of a run share."""

    def __init__(self) -> None:
        self.left = _MOST_BYTES


class HeldStore(Store):
    """Only a store that is read row by row, in one part. The others are sifted in bulk, which is as quick."""

    def __init__(self, store: Store, spare: SpareMemory) -> None:
        self._store, self._spare = store, spare
        self.held: list[Item] = []
        self.name, self.check, self.accept, self.left_out = store.name, store.check, store.accept, store.left_out
        self.most_workers, self.may_be_vast = store.most_workers, store.may_be_vast

    def read(self) -> Items:
        return self._store.read()

    def held_still(self) -> AbstractContextManager[object]:
        return self._store.held_still()

    def parts(self) -> Iterator[Part]:
        parts = self._store.parts()
        first, second = next(parts, None), next(parts, None)
        if first and not second and not first.portable:
            yield replace(first, read=partial(self._read_once, first))
            return
        yield from filter(None, (first, second))
        yield from parts

    def _read_once(self, part: Part, _picker: object) -> Items:
        if self.held:
            yield from self.held
            return
        items: list[Item] = []
        size = 0
        for item in part.read(None):
            size += _BYTES_AN_ITEM + (len(item.text) if isinstance(item, Document) else 0)
            if size <= self._spare.left:
                items.append(item)
            else:
                items.clear()
            yield item
        self.held = items
        self._spare.left -= size if items else 0
