"""Cuts a stream of nested values (JSON, YAML) into records, in bounded memory.

A record is an outermost object in a list or under an id-like key. What surrounds the records makes one more.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from unlearn_audit.stores.formats.chunks import Replies
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.text import read_replies
from unlearn_audit.stores.labels import understand
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import Pairs, leaves, read_record

Event = tuple[str, Any]
"""As ijson gives them: start_map, map_key, end_map, start_array, end_array, or a scalar's type."""
Cut = tuple[Any, bool]
"""A record, and whether it is a whole one."""

MOST_FIELDS = 2000
_DEEPEST = 200
_NEIGHBOURS = 10
_ID_LIKE = re.compile(r"[\d@ ]")


def _put(container: list[Any], key: str, value: Any) -> None:
    container.append((key, value) if isinstance(container, Pairs) else value)


def _is_personal(container: list[Any]) -> bool:
    """A person's own object is one record, with all the lists in it."""
    keys = [key for key, value in container if isinstance(value, str)] if isinstance(container, Pairs) else []
    return any(understand(key).role in ("given", "family", "contact") for key in keys)


class _Cutter:
    def __init__(self) -> None:
        self._open: list[list[Any]] = []
        self._record_depth: int | None = None
        self._sizes = [0, 0]
        """Of what surrounds the records, and of the record that is open."""
        self._whole = [True, True]

    def _starts_record(self, key: str, container: list[Any]) -> bool:
        if self._record_depth is not None or not self._open:
            return False
        if isinstance(self._open[-1], Pairs):
            starts = isinstance(container, Pairs) and _ID_LIKE.search(key) is not None
        else:
            starts = True
        return starts and not (self._whole[0] and any(map(_is_personal, self._open)))

    def start(self, key: str, container: list[Any]) -> None:
        if len(self._open) >= _DEEPEST:
            raise ValueError("nested too deep")
        if self._starts_record(key, container):
            self._record_depth = len(self._open)
            self._sizes[1], self._whole = 0, [False, True]
            self._open.append(Pairs([(key, container)]) if key else [container])
        elif self._open:
            _put(self._open[-1], key, container)
        self._open.append(container)

    def end(self) -> Iterator[Cut]:
        closed = self._open.pop()
        if not self._open:
            yield closed, self._whole[0]
            self._sizes[0], self._whole[0] = 0, True
        elif len(self._open) - 1 == self._record_depth:
            self._record_depth = None
            yield self._open.pop(), self._whole[1]

    def scalar(self, key: str, value: Any) -> Iterator[Cut]:
        if not self._open:
            yield [value], False
            return
        _put(self._open[-1], key, value)
        level = int(self._record_depth is not None)
        self._sizes[level] += 1
        if self._sizes[level] > MOST_FIELDS:
            held = self._open[self._record_depth or 0 :]
            yield held[0], False
            for container in held[:-1]:
                del container[:-1]
            del held[-1][:-_NEIGHBOURS]
            self._sizes[level], self._whole[level] = 0, False


def cut_into_records(events: Iterable[Event]) -> Iterator[Cut]:
    """Each record must be used before the next is asked for."""
    cutter = _Cutter()
    key = ""
    for event, value in events:
        if event == "map_key":
            key = value
            continue
        if event.startswith("start"):
            cutter.start(key, Pairs() if event == "start_map" else [])
        elif event.startswith("end"):
            yield from cutter.end()
        else:
            yield from cutter.scalar(key, value)
        key = ""


def read_cut(records: Iterable[Cut], entry: Entry) -> Items:
    replies = Replies()
    for number, (record, whole) in enumerate(records, 1):
        where = entry.where.at(f"record {number}")
        if any(value != "" for _, value in leaves(record, into_strings=False)):
            yield from read_record(record, where, entry.read_blob, whole=whole)
            replies.add(record)
        elif keys := " ".join(key for key, _ in leaves(record)).strip():
            yield where.at("keys", f"keys {keys}").document()
        if replies.is_full:
            yield from read_replies(replies, entry.where)
    yield from read_replies(replies, entry.where)
