"""Tell the records in an opaque tool's reply from the tool's own words.

A subject's name in a record is a finding, while the same name in `{"query": "...", "results": []}` is our own echo.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import jmespath
from anyascii import anyascii

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.fields import CONTINUED
from unlearn_audit.tools.failures import storable

MAX_NESTING = 64

_SEPARATOR = "; "
_RESULT_KEY = re.compile(r"(search|query)?_?(results?|hits|matches|records|rows|data)", re.IGNORECASE)
_REQUEST_KEY = re.compile(
    r"(.*_)?(query|queries|search).*|q|terms?|keywords?|input|request|param(eter)?s|arg(ument)?s|filters?|errors?",
    re.IGNORECASE,
)
_STATUS_KEY = re.compile(
    r"message|msg|details?|reason|hint|status.*|code|ok|success|found|exists|type|kind|object|source|version|"
    r"(.*_)?(count|total|limit|offset|page|cursor|ms|time|timestamp)|(total|page|num|took|elapsed).*|"
    r"(request|trace)_?id|_?links|meta|pagination|next|previous",
    re.IGNORECASE,
)
_SAYS_MISS = re.compile(
    r"\W*(sorry|error|nothing|unknown|not.found|(could|did|can) ?(not|n't) find"
    r"|no (\w+ )?(results?|match\w*|records?|such|found|named|for|with))\b|.{0,120}\b(not found|does not exist)\W*$",
    re.IGNORECASE,
)


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    return re.findall(r"[a-z0-9]+", anyascii(text).lower())


def parse_json(text: str) -> Any:
    """The object or array that the text is, or None."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    level = [value]
    for _ in range(MAX_NESTING):
        level = [child for item in level for child in _children(item)]
        if not level:
            return value if isinstance(value, dict | list) else None
    return None


def as_text(value: Any) -> str:
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in _children(value):
            yield from leaves(child)
    elif value is not None:
        yield as_text(value)


def as_line(record: Any) -> str:
    """`name: X; email: Y`, the way that a row is shown."""
    if not isinstance(record, dict):
        return as_text(record)
    return storable(_SEPARATOR.join(_fields(record)))


def _fields(record: dict[str, Any]) -> list[str]:
    return [f"{key}: {as_text(value)}" for key, value in record.items() if value not in (None, "")]


def _outline(record: Any) -> list[int]:
    fields = _fields(record) if isinstance(record, dict) else []
    return [number for field in fields for number in (1, *[CONTINUED] * field.count(_SEPARATOR))]


def find_records(payload: Any, asked: Sequence[str], path: str | None = None) -> tuple[Document, ...]:
    """`asked` is the text that the tool was sent. Where `path` leads nowhere, the reply's shape decides."""
    found = jmespath.search(path, payload) if path else None
    if found is None:
        records = list(_Shapes(asked).records(payload, listed=False))
    else:
        records = found if isinstance(found, list) else [found]
    return tuple(
        Document(
            text=as_line(record),
            place=f"record {number} of a reply",
            outline=tuple(_outline(record)),
            separator=_SEPARATOR,
        )
        for number, record in enumerate(filter(None, records), 1)
    )


def _children(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def _folded(text: str) -> str:
    return f" {' '.join(words(text))} "


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


class _Shapes:
    def __init__(self, asked: Sequence[str]) -> None:
        self._asked = [_folded(text) for text in asked if words(text)]

    def records(self, value: Any, *, listed: bool) -> Iterator[Any]:
        """`listed` is whether the value stands in a list, where a tool seldom speaks for itself."""
        if isinstance(value, list):
            for item in value:
                # A list of plain values within a list is one row.
                if isinstance(item, dict) or _is_table(item):
                    yield from self.records(item, listed=True)
                elif self._informs(item, listed=True):
                    yield item
        elif isinstance(value, dict):
            yield from self._in_object(value, listed=listed)

    def _in_object(self, value: dict[str, Any], *, listed: bool) -> Iterator[Any]:
        results = [item for key, item in value.items() if _RESULT_KEY.fullmatch(key) and not _is_scalar(item)]
        is_one_record = all(_is_flat(item) and self._informs(item, listed=False) for item in results)
        if not (listed or is_one_record):
            for item in results:
                yield from self.records(item, listed=False)
            return
        fields = {key: item for key, item in value.items() if not self._is_about_the_call(key, item, listed=listed)}
        own = {key: item for key, item in fields.items() if not _is_table(item)}
        tables = [item for item in fields.values() if _is_table(item)]
        informs = self._informs(own, listed=listed)
        if informs and (listed or not tables or any(self._quotes(text) for text in leaves(own))):
            yield fields
            return
        for table in tables:
            yield from self.records(table, listed=True)

    def _is_about_the_call(self, key: str, value: Any, *, listed: bool) -> bool:
        if listed:  # A stored chat log has `query` fields of its own.
            return bool(_REQUEST_KEY.fullmatch(key)) and all(map(self._repeats, leaves(value)))
        is_status = bool(_STATUS_KEY.fullmatch(key))
        return bool(_REQUEST_KEY.fullmatch(key)) or (is_status and any(map(self._quotes, leaves(value))))

    def _informs(self, value: Any, *, listed: bool) -> bool:
        """Whether there is more to it than bookkeeping and what was asked."""
        if isinstance(value, dict):
            return any(
                self._informs(item, listed=listed)
                for key, item in value.items()
                if (listed and isinstance(item, str)) or not _STATUS_KEY.fullmatch(key)
            )
        if isinstance(value, list):
            return any(self._informs(item, listed=True) for item in value)
        if not value or value is True:
            return False
        text = as_text(value)
        if _SAYS_MISS.match(text) or not words(text) or self._repeats(text):
            return False
        return listed or not self._quotes(text)

    def _repeats(self, text: str) -> bool:
        return any(_folded(text) in asked for asked in self._asked)

    def _quotes(self, text: str) -> bool:
        folded = _folded(text)
        return any(asked in folded or (folded.strip() and folded in asked) for asked in self._asked)


def _is_flat(value: Any) -> bool:
    return isinstance(value, dict) and not any(isinstance(item, dict | list) for item in value.values())


def _is_scalar(value: Any) -> bool:
    return value is not None and not isinstance(value, dict | list)
