"""Files of pickles, one after another, and joblib's, which puts each array's bytes in the middle of its pickle."""

import io
import math
import pickletools
import re
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from unlearn_audit.stores.formats.arrays import pickled_type, restored
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.packed import next_pickle
from unlearn_audit.stores.formats.text import read_bytes
from unlearn_audit.stores.places import Items, as_residue
from unlearn_audit.stores.records import Pairs, read_record

_PROTOCOL = re.compile(rb"\x80[\x02-\x05]")
_USUAL_START = re.compile(rb"\x80[\x04\x05]\x95|\x80[\x02\x03][]}(c]")
_ENOUGH_OPCODES = 8
_JOBLIB_KEYS = {"subclass", "shape", "order", "dtype"}


def recognises(name: str, head: Head) -> bool:
    if not _PROTOCOL.match(head):
        return False
    try:
        return bool(_USUAL_START.match(head) or list(islice(pickletools.genops(bytes(head)), _ENOUGH_OPCODES)))
    except ValueError:
        return False


def _built(stream: io.BytesIO, built: list[Any]) -> Any:
    """In place of joblib's note of an array, that array. One of numbers becomes a blob in NumPy's format."""
    state = dict(pair for pair in built[1] if isinstance(pair[0], str)) if isinstance(built[1], Pairs) else {}
    if not state.keys() >= _JOBLIB_KEYS:
        return built
    dtype = np.dtype(pickled_type(state["dtype"]) or "no type")
    if dtype.hasobject:
        return restored(next_pickle(stream))
    if state.get("numpy_array_alignment_bytes"):
        stream.seek(ord(stream.read(1)), io.SEEK_CUR)
    shape = list(map(int, state["shape"]))
    values = np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype)
    np.save(saved := io.BytesIO(), values.reshape(shape, order=state["order"]))
    return saved.getvalue()


def read(entry: Entry) -> Items:
    data = entry.whole()
    stream, number = io.BytesIO(data), 0
    while _PROTOCOL.match(data, stream.tell()):
        number += 1
        where = entry.where.at(f"record {number}") if number > 1 else entry.where
        yield from read_record(next_pickle(stream, partial(_built, stream)), where, entry.read_blob)
    yield from entry.read_rest(stream.read())
    # The names of classes, and whatever the opcodes drop.
    yield from as_residue(read_bytes([data], entry.where))
