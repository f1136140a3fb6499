"""A FAISS index holds vectors and the numbers that they were filed under, and no text."""

import re
from functools import cached_property
from importlib import import_module
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import Items

RANK = Rank.FIRST

# Its type in four letters, the vectors' length, their count, and two fields that every version has left at 2**20.
_HEADER = re.compile(rb"I\w{3}.{12}(?:\0\0\x10\0{5}){2}", re.S)
_SMALLEST_SOUGHT = 10**5


def recognises(name: str, head: Head) -> bool:
    return _HEADER.match(head) is not None


class FaissIndex:
    def __init__(self, stream: IO[bytes]) -> None:
        require("faiss")
        faiss = self._faiss = import_module("faiss")  # Its type stubs lack much of what it has.
        self._index = faiss.read_index(faiss.PyCallbackIOReader(stream.read), faiss.IO_FLAG_READ_ONLY)
        self.count: int = self._index.ntotal
        self._mapped = hasattr(self._index, "id_map")
        self._inner = self._index.index if self._mapped else self._index
        self._lists = faiss.try_extract_index_ivf(self._inner)

    @cached_property
    def ids(self) -> list[int] | None:
        """None if the vectors go by their position."""
        ids = self._faiss.vector_to_array(self._index.id_map)[self._inner_ids] if self._mapped else self._inner_ids
        return ids.tolist() if self._mapped or not np.array_equal(ids, np.arange(self.count)) else None

    @cached_property
    def gives_vectors(self) -> bool:
        try:
            if self._lists:
                self._lists.set_direct_map_type(self._faiss.DirectMap.Hashtable)
            self.vectors(range(min(self.count, 1)))
        except RuntimeError:
            return False
        return True

    def vectors(self, positions: range) -> NDArray[np.float32]:
        """A quantised index gives what its codes stand for, which is the same for as long as it is not retrained."""
        found: NDArray[np.float32] = self._inner.reconstruct_batch(self._inner_ids[positions.start : positions.stop])
        return found

    @cached_property
    def _inner_ids(self) -> NDArray[Any]:
        if not self._lists:
            return np.arange(self.count)
        lists = self._lists.invlists
        filled = ((number, size) for number in range(lists.nlist) if (size := lists.list_size(number)))
        each = [self._faiss.rev_swig_ptr(lists.get_ids(number), size) for number, size in filled]
        return np.sort(np.concatenate([np.empty(0, np.int64), *each]))


def read(entry: Entry) -> Items:
    ids = FaissIndex(entry.stream).ids or ()
    yield from read_prose([f"value: {number}\n" for number in ids if number >= _SMALLEST_SOUGHT], entry.where)
    yield Cleared(kind="vector index")
    yield from entry.read_rest(entry.whole())
