"""Redis or Valkey: the name and value of every key, in every database, and on every primary of a cluster."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from typing import Any, Literal

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Text
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers import redis_session
from unlearn_audit.stores.servers.base import ServerSpec, ServerStore, require_extra
from unlearn_audit.stores.servers.failures import explained
from unlearn_audit.stores.servers.redis_session import Node, RedisSession, checked, in_pairs
from unlearn_audit.stores.servers.redis_values import TYPES, RedisKey, as_field

_KEYS_AT_ONCE = 200
_SLOTS = 16384
_BYTES_A_KEY = 200

Slots = list[tuple[int, int, Node]]


class RedisStoreSpec(ServerSpec):
    type: Literal["redis"]
    nodes: tuple[Text, ...] = ()
    """The other hosts of a cluster, as CLUSTER SLOTS names them. No host is contacted on a server's word alone."""
    schemes = ("redis", "rediss", "unix")

    @property
    def hosts(self) -> tuple[str, ...]:
        return (*super().hosts, *self.nodes)


def _slots(session: RedisSession) -> Slots:
    """Which primary holds each range of slots. One that does not know its own address is the one that we asked."""
    from redis.exceptions import NoPermissionError

    try:
        ranges = session.ask("CLUSTER", "SLOTS")
    except NoPermissionError:
        raise CannotRead("it is a cluster; allow the audit's user +cluster|slots +cluster|nodes") from None
    return sorted((low, high, ((node[0] or b"").decode() or session.host, node[1])) for low, high, node, *_ in ranges)


def _check_settled(session: RedisSession, slots: Slots) -> None:
    """A key that moved to a node which had been read already would be missed."""
    nodes = session.ask("CLUSTER", "NODES")
    if b"->-" in nodes or b"-<-" in nodes or _slots(session) != slots:
        raise CannotRead(redis_session.MOVING)


def _databases(session: RedisSession) -> Iterator[tuple[int, int]]:
    """Each that has keys, with their count. INFO would say at once, but ACLs count it as dangerous."""
    for number in count():
        selected, size = session.ask_all([("SELECT", number), ("DBSIZE",)])
        if number and any(words in str(selected) for words in ("out of range", "not allowed in cluster mode")):
            return
        checked(selected)
        if checked(size):
            yield number, size


def _read_value(key: RedisKey, kind: Any, first: Any) -> Items:
    yield key.where.document()
    if isinstance(as_field(key.name), bytes):
        yield from read_blob(key.name, key.where.at("its name"))
    if checked(kind) in TYPES:
        yield from TYPES[kind].read(key, checked(first))
    elif kind != b"none":  # It has expired or was deleted since it was listed.
        raise CannotRead("its value has a type from a module, which cannot be read")


def _read_keys(session: RedisSession, names: list[bytes], numbers: Iterator[int], database: Where) -> Items:
    kinds = session.ask_all([("TYPE", name) for name in names])
    known = {name: TYPES[kind] for name, kind in zip(names, kinds, strict=True) if kind in TYPES}
    replies = session.ask_all([(kind.command, name, *kind.arguments) for name, kind in known.items()])
    firsts = dict(zip(known, replies, strict=True))
    for name, kind in zip(names, kinds, strict=True):
        key = RedisKey(session, name, database.named("key", next(numbers), name.decode(errors="replace")))
        yield from explained(_read_value(key, kind, firsts.get(name)), key.where, redis_session.cause)


class RedisStore(ServerStore):
    cause = staticmethod(redis_session.cause)

    def __init__(self, spec: RedisStoreSpec) -> None:
        require_extra("redis", "A Redis store", "redis")
        self.name, self.check, self._url, self._nodes = spec.name, spec.check, spec.address(), spec.nodes
        try:
            RedisSession(self._url)
        except (ValueError, TypeError):
            fix = "Write it as redis://user:password@host:6379, or with rediss:// for TLS."
            raise InputError("The URL is not one of Redis.", fix=fix, place=f"store {spec.name}") from None

    def listing(self) -> Iterator[Part]:
        with closing(RedisSession(self._url)) as session:
            mode = dict(in_pairs(session.ask("HELLO", 2)))[b"mode"]
            if mode == b"sentinel":
                raise CannotRead("it is a Sentinel, which holds no data; give the URL of the primary")
            slots = _slots(session) if mode == b"cluster" else []
            named = {session.host, *self._nodes}
        if mode != b"cluster":
            yield from self._list_node(None, [], Where())
            return
        if sum(high - low + 1 for low, high, _ in slots) != _SLOTS:
            yield Part.of(Where().unreadable("some of the cluster's slots have no node"))
        for number, node in enumerate(sorted({node for _, _, node in slots}), 1):
            where = Where().at(f"node {number}", f"node {node[0]}")
            if node[0] in named:
                yield from self._list_node(node, slots, where)
            else:
                yield Part.of(where.unreadable("this node of the cluster is on another host; add the host to `nodes`"))

    def _list_node(self, node: Node | None, slots: Slots, where: Where) -> Iterator[Part]:
        with closing(RedisSession(self._url, node)) as session:
            # SCAN may leave out the keys that an ACL hides, and only a user who may read any key may read this one.
            [probe] = session.ask_all([("GETRANGE", secrets.token_hex(), 0, 0)])
            if "no permissions to access" in str(probe).lower():
                yield Part.of(where.unreadable("an ACL lets the audit's user read only some keys; allow it %R~*"))
            databases = list(_databases(session))
            if slots:
                _check_settled(session, slots)
        for number, keys in databases:
            database = where.at(f"database {number}")
            yield self.part(database, self._read_database, node, slots, number, size=keys * _BYTES_A_KEY)

    def _read_database(self, node: Node | None, slots: Slots, number: int, where: Where) -> Items:
        with closing(RedisSession(self._url, node)) as session:
            session.ask("SELECT", number)
            numbers, cursor = count(1), None
            while cursor != b"0":
                cursor, names = session.ask("SCAN", cursor or 0, "COUNT", _KEYS_AT_ONCE)
                yield from _read_keys(session, names, numbers, where)
            if slots:
                _check_settled(session, slots)


Spec = RedisStoreSpec


def from_spec(spec: RedisStoreSpec) -> Store:
    return RedisStore(spec)
