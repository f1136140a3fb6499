"""Puts a model's streamed reply together again, from server-sent events or from JSON objects that hold deltas."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from unlearn_audit.stores.records import Pairs, leaves, parse_json
from unlearn_audit.stores.wrapping import QUOTED_EVENT, may_hold_chunks

_TEXT_KEYS = frozenset(
    {"content", "text", "delta", "textDelta", "response", "completion", "token", "chunk", "output", "answer", "v", ""}
    | {"arguments", "args", "partial_json", "reasoning", "reasoning_content", "thinking", "refusal"}
)
_CHUNK_KEYS = frozenset({"delta", "textDelta", "done", "token", "chunk", "candidates", "finish_reason"})
_STREAM_KEYS = frozenset({"id", "request_id", "message_id", "item_id", "run_id", "index"})
_EVENT = re.compile(r'(?:^|\s)data: ?|^0:(?=")')
_ESCAPE = re.compile(r"""\\([rn"'\\])""")
_LONGEST_CHUNK = 20_000
_MOST_STREAMS = 1000
_LONGEST_REPLY = 2**20
_KEPT = 400


def _parsed(text: str) -> Any:
    """JSON, or a dictionary as Python logs it."""
    try:
        return parse_json(text)
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(text) if text.startswith("{'") and "\\" not in text.replace("\\n", "") else None
    except (ValueError, SyntaxError, RecursionError, TypeError):
        return None


def _lines(text: str) -> Iterator[str]:
    """With those of a stream that a log quotes whole."""
    for line in text.splitlines():
        yield line
        if line.count(QUOTED_EVENT) > 1:
            stream = line[line.index("data:") :]
            yield from _ESCAPE.sub(lambda escape: "\n" if escape[1] in "rn" else escape[1], stream).splitlines()


def _says_it_is_a_chunk(key: str, value: Any) -> bool:
    named = key in ("type", "object", "event") and re.search("chunk|delta|token|stream", str(value), re.I)
    return key in _CHUNK_KEYS or bool(named)


class Replies:
    """Each piece is joined twice: to the pieces with its ids, since streams interleave, and to all pieces of its kind,
    since some servers give every chunk a new id."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[str, ...], list[str]] = {}
        self._size = 0

    def add(self, record: Any, *, is_event: bool = False) -> None:
        fields = [(key, str(value)) for key, value in leaves(Pairs([("", record)]), into_strings=False)]
        if not is_event and not any(_says_it_is_a_chunk(key, value) for key, value in fields):
            return
        ids = [value for key, value in fields if key in _STREAM_KEYS]
        for key, value in fields:
            if value and key in _TEXT_KEYS and (key or len(fields) == 1):
                self._size += len(value)
                for stream in {(key,), (key, *ids)}:
                    self._pieces.setdefault(stream, []).append(value)

    def add_lines(self, text: str) -> None:
        for line in _lines(text) if may_hold_chunks(f"\n{text}") else ():
            if len(line) > _LONGEST_CHUNK:
                continue
            if event := _EVENT.search(line):
                data = line[event.end() :]
                record = _parsed(data) if data.startswith(("{", '"')) else None
                if record is not None or not event.start():
                    self.add(data if record is None else record, is_event=True)
            elif "{" in line and may_hold_chunks(line):
                self.add(_parsed(line[line.index("{") : line.rfind("}") + 1]))

    @property
    def is_full(self) -> bool:
        return self._size > _LONGEST_REPLY or len(self._pieces) > _MOST_STREAMS

    def take(self) -> Iterator[str]:
        """The replies so far. The ends of the latest stay, to be joined to what follows."""
        replies = {stream: "".join(pieces) for stream, pieces in self._pieces.items() if len(pieces) > 1}
        latest = sorted(self._pieces, key=lambda stream: len(stream) == 1)[-_MOST_STREAMS // 2 :]
        self._pieces = {stream: ["".join(self._pieces[stream])[-_KEPT:]] for stream in latest}
        self._size = 0
        return iter(dict.fromkeys(replies.values()))
