"""Find which of a request's options a server will take.

Each service refuses an option in its own words, and an error may merely quote one. So no message is read: a harmless
prompt is sent with and without each option.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from unlearn_audit.backends.engines.openai.servers import ServerError

_DISPENSABLE = ("store", "temperature", "stop", "seed", "top_p")
"""The audit can do without each. Of two that cannot be sent together, the earlier is kept."""
_LIMIT_KEYS = ("max_tokens", "max_completion_tokens")
_LEAST_LIMITS = (1, 16)

Options = Mapping[str, Any]


@dataclass(frozen=True)
class _Manner:
    left_out: frozenset[str] = frozenset()
    limit_key: str = "max_tokens"
    least_limit: int = 1

    def spell(self, options: Options) -> dict[str, Any]:
        kept = {key: value for key, value in options.items() if key not in self.left_out and key != "max_tokens"}
        return kept | {self.limit_key: max(options["max_tokens"], self.least_limit)}


class AcceptedOptions:
    """Learned for each kind of request apart: a server may take `temperature` at 1, and refuse it at 0."""

    def __init__(self, send_harmless: Callable[[Options], object]) -> None:
        self._send_harmless = send_harmless
        self._manners: dict[str, _Manner] = {}
        self._takes_store = False
        self._lock = threading.Lock()

    def spell(self, options: Options) -> dict[str, Any]:
        return self._manners.get(_kind(options), _Manner()).spell(options)

    def taken(self, options: Options, sent: Options) -> None:
        self._takes_store |= "store" in sent
        if sent == _Manner().spell(options):
            self._manners.setdefault(_kind(options), _Manner())

    def mend(self, options: Options, sent: Options) -> bool:
        """After `sent` was refused: whether there is now another way to send these options."""
        with self._lock:
            if _kind(options) not in self._manners:
                self._manners[_kind(options)] = self._search(options)
        return self.spell(options) != sent

    def _search(self, options: Options) -> _Manner:
        known = {key: value for key, value in options.items() if key in (*_DISPENSABLE, "max_tokens")}
        if self._takes(_Manner(), known):
            return _Manner()
        # A server that has once taken `store` is always sent it, since it may otherwise keep the prompt.
        doubted = [key for key in _DISPENSABLE if key in known and not (key == "store" and self._takes_store)]
        bare = (_Manner(frozenset(doubted), key, least) for least, key in product(_LEAST_LIMITS, _LIMIT_KEYS))
        if not (manner := next((each for each in bare if self._takes(each, known)), None)):
            return _Manner()
        for key in doubted:
            if self._takes(fuller := replace(manner, left_out=manner.left_out - {key}), known):
                manner = fuller
        return manner

    def _takes(self, manner: _Manner, options: Options) -> bool:
        try:
            self._send_harmless(manner.spell(options))
        except ServerError as error:
            if error.fault != "request":  # An outage says nothing of the options.
                raise
            return False
        return True


def _kind(options: Options) -> str:
    return repr(sorted((key, None if key == "seed" else value) for key, value in options.items()))
