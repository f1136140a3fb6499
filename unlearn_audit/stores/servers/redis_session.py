"""One connection to Redis. Replies stay as the server sent them, whatever the release of its client."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from unlearn_audit.stores.servers import failures

Node = tuple[str, int]
MOVING = "the cluster is moving keys between its nodes; run again"
_SECONDS = 60
_IN_MESSAGE = {
    "no permissions to run": "the audit's user may not run a command that it needs; allow +@read +@connection",
    "no permissions to access": "the audit's user may not read this key; allow it %R~*",
    "invalid username-password": failures.LOGIN_REFUSED,
    "wrongtype": "it changed while it was being read; run again",
    "certificate": failures.NO_TLS,
    "[ssl": failures.NO_TLS,
    "unknown command": "the server lacks a command that is needed; it has to be Redis 6 or later, with SCAN allowed",
}


def cause(error: Exception) -> str | None:
    from redis import exceptions

    if not isinstance(error, exceptions.RedisError):
        return None
    by_class = {
        exceptions.AuthenticationError: failures.LOGIN_REFUSED,
        exceptions.BusyLoadingError: "the server is still loading its data; run again",
        exceptions.AskError: MOVING,
        exceptions.ClusterDownError: "the cluster is down",
        exceptions.ConnectionError: failures.UNREACHABLE,
        exceptions.TimeoutError: failures.UNREACHABLE,
    }
    reasons = [reason for words, reason in _IN_MESSAGE.items() if words in str(error).lower()]
    reasons += [reason for kind, reason in by_class.items() if isinstance(error, kind)]
    return next(iter(reasons), None)


class RedisSession:
    def __init__(self, url: str, node: Node | None = None) -> None:
        """`node` is another server of the cluster, which takes the same login."""
        from redis import ConnectionPool
        from redis.connection import parse_url

        options = {"socket_timeout": _SECONDS, "socket_connect_timeout": _SECONDS / 3, **parse_url(url)}
        options |= {"db": 0, "protocol": 2, "decode_responses": False}
        if node:
            options |= {"host": node[0], "port": node[1]}
        self.host = urlsplit(url).hostname or "localhost"
        self._connection = ConnectionPool(**options).make_connection()
        self._lost: Exception | None = None

    def close(self) -> None:
        self._connection.disconnect()

    def ask_all(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """In one round trip. A command that the server refuses has its error for a reply."""
        if self._lost:
            raise self._lost
        try:
            return self._exchange(commands)
        except Exception as error:
            # The client would connect again in silence, to database 0, where our cursors mean something else.
            self._lost = error
            raise

    def _exchange(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        from redis import ResponseError

        self._connection.send_packed_command(self._connection.pack_commands(commands), check_health=False)
        replies = []
        for _ in commands:
            try:
                replies.append(self._connection.read_response())
            except ResponseError as error:
                replies.append(error)
        return replies

    def ask(self, *command: Any) -> Any:
        return checked(self.ask_all([command])[0])


def checked(reply: Any) -> Any:
    if isinstance(reply, Exception):
        raise reply
    return reply


def in_pairs(flat: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(flat[::2], flat[1::2], strict=True))
