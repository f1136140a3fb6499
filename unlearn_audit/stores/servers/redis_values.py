"""A Redis key's value as documents: one for a string or a small hash, and one for each element of anything else.

Each type has a first command, which is sent for many keys at once and asks for little. Its reader gets the reply, and
asks for the rest if there is more.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores import short_blobs
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import Pairs, read_record
from unlearn_audit.stores.servers.redis_session import RedisSession, in_pairs
from unlearn_audit.stores.servers.streams import by_ranges, read_stream

_FIRST_ELEMENTS, _PAGE = 16, 500
_FIRST_BYTES = 2**16
_MOST_FIELDS = 100
"""A hash with more is a table, and not one record."""
_LONGEST_PLAIN = 200
"""Longer text may be a page, a mail or a table, which the readers of files know better."""
_COUNTER_SIZES = range(18, 12305)


class RedisKey(NamedTuple):
    session: RedisSession
    name: bytes
    where: Where


def as_field(data: bytes) -> str | bytes:
    """Text stays text. The rest stays bytes, which `read_record` reads as a file."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    plain = len(text) <= _LONGEST_PLAIN and text.isprintable()
    return text if plain else data


def _members(pairs: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[str, Any]]:
    for name, value in pairs:
        label = as_field(name)
        if isinstance(label, bytes):
            yield "", label
        yield label if isinstance(label, str) else "", as_field(value)


def _record(key: RedisKey, members: Iterable[tuple[str, Any]], where: Where) -> Items:
    """The key's name often holds the id or the address that the value belongs to."""
    return read_record(Pairs([("key", key.name.decode(errors="replace")), *members]), where, read_blob)


def _entries(key: RedisKey, entries: Iterable[Iterable[tuple[str, Any]]]) -> Items:
    for number, members in enumerate(entries, 1):
        yield from _record(key, members, key.where.at(f"entry {number}"))


def _read_string(key: RedisKey, start: bytes) -> Items:
    if start[:8] in (b"HYLL\0\0\0\0", b"HYLL\1\0\0\0") and len(start) in _COUNTER_SIZES:
        yield Cleared(kind="HyperLogLog counter")
    elif isinstance(value := as_field(start), str):
        yield from _record(key, [("", value)], key.where)
    elif len(start) <= short_blobs.LONGEST:  # Only the key's name can say what it is.
        yield from read_record({key.name.decode(errors="replace"): start}, key.where, read_blob)
    elif len(start) < _FIRST_BYTES:
        yield from read_blob(start, key.where)
    else:
        size = key.session.ask("STRLEN", key.name)
        stream = by_ranges(lambda begin, end: key.session.ask("GETRANGE", key.name, begin, end - 1), size)
        yield from read_stream(stream, size, "", key.where)


def _scanned(key: RedisKey, command: str, first: list[Any]) -> Iterator[list[bytes]]:
    cursor, page = first
    yield page
    while cursor != b"0":
        cursor, page = key.session.ask(command, key.name, cursor, "COUNT", _PAGE)
        yield page


def _read_hash(key: RedisKey, first: list[Any]) -> Items:
    pairs = chain.from_iterable(map(in_pairs, _scanned(key, "HSCAN", first)))
    start = list(islice(pairs, _MOST_FIELDS + 1))
    if len(start) <= _MOST_FIELDS:
        yield from _record(key, _members(start), key.where)
    else:
        yield from _entries(key, (_members([pair]) for pair in chain(start, pairs)))


def _read_set(key: RedisKey, first: list[Any]) -> Items:
    members = chain.from_iterable(_scanned(key, "SSCAN", first))
    return _entries(key, ([("", as_field(member))] for member in members))


def _read_sorted_set(key: RedisKey, first: list[Any]) -> Items:
    pairs = chain.from_iterable(map(in_pairs, _scanned(key, "ZSCAN", first)))
    return _entries(key, ([("", as_field(member)), ("score", score.decode())] for member, score in pairs))


def _long_list(key: RedisKey) -> Iterator[bytes]:
    """A list has no cursor. Each page starts with the end of the last, which shows whether the elements have moved."""
    start, page = 0, key.session.ask("LRANGE", key.name, 0, _PAGE - 1)
    yield from page
    while len(page) == _PAGE:
        start, overlap = start + _PAGE - _FIRST_ELEMENTS, page[-_FIRST_ELEMENTS:]
        page = key.session.ask("LRANGE", key.name, start, start + _PAGE - 1)
        if page[:_FIRST_ELEMENTS] != overlap:
            raise CannotRead("the list's elements moved while it was being read; run again")
        yield from page[_FIRST_ELEMENTS:]


def _read_list(key: RedisKey, first: list[bytes]) -> Items:
    elements = first if len(first) < _FIRST_ELEMENTS else _long_list(key)
    return _entries(key, ([("", as_field(element))] for element in elements))


def _read_events(key: RedisKey, page: list[Any]) -> Items:
    number = 0
    while page:
        for stamp, fields in page:
            number += 1
            where = key.where.at(f"entry {number}", f"id {stamp.decode()}")
            yield from _record(key, _members(in_pairs(fields)), where)
        milliseconds, sequence = page[-1][0].decode().split("-")
        page = key.session.ask("XRANGE", key.name, f"{milliseconds}-{int(sequence) + 1}", "+", "COUNT", _PAGE)
    for number, described in enumerate(key.session.ask("XINFO", "GROUPS", key.name), 1):
        group = dict(in_pairs(described))[b"name"]
        where = key.where.named("group", number, group.decode(errors="replace"))
        yield where.document()
        for count, consumer in enumerate(key.session.ask("XINFO", "CONSUMERS", key.name, group), 1):
            yield where.named("consumer", count, dict(in_pairs(consumer))[b"name"].decode(errors="replace")).document()


def _read_json(key: RedisKey, text: bytes | None) -> Items:
    data = text or b""
    return read_stream(io.BytesIO(data), len(data), "value.json", key.where)


class ValueType(NamedTuple):
    command: str
    arguments: tuple[Any, ...]
    """What follows the key's name in the first command."""
    read: Callable[[RedisKey, Any], Items]


TYPES = {
    b"string": ValueType("GETRANGE", (0, _FIRST_BYTES - 1), _read_string),
    b"hash": ValueType("HSCAN", (0, "COUNT", _FIRST_ELEMENTS), _read_hash),
    b"set": ValueType("SSCAN", (0, "COUNT", _FIRST_ELEMENTS), _read_set),
    b"zset": ValueType("ZSCAN", (0, "COUNT", _FIRST_ELEMENTS), _read_sorted_set),
    b"list": ValueType("LRANGE", (0, _FIRST_ELEMENTS - 1), _read_list),
    b"stream": ValueType("XRANGE", ("-", "+", "COUNT", _FIRST_ELEMENTS), _read_events),
    b"ReJSON-RL": ValueType("JSON.GET", (), _read_json),
}
