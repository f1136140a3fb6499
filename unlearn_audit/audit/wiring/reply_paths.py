"""Where a raw reply has text, as JMESPaths, so that a mistyped path can be put right without showing the reply."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from unlearn_audit.stores.places import is_generic

_VALUE_START = re.compile(r"^(?:data:)?[ \t]*(?=[{\[])", re.MULTILINE)
# What chat APIs call their fields, besides the words that `is_generic` knows.
_USUAL = re.compile(
    r"reply|choices|delta|steps?|role|reasoning|thoughts?|arguments|args|function|names?|payload|body|completion|"
    r"assistant|bot|observations?|context|citations?|chunks?|finish|reason|intermediate|generated|hits|rows|page"
)


def texts_by_path(raw: str) -> dict[str, str]:
    """The pieces of a stream are joined, as the audit joins them."""
    texts: dict[str, str] = defaultdict(str)
    for value in _values(raw):
        for path, text in _leaves(value, ""):
            texts[path.removeprefix(".")] += text
    return dict(texts)


def _values(raw: str) -> Iterator[Any]:
    end = 0
    while start := _VALUE_START.search(raw, end):
        end = start.end() + 1
        with contextlib.suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(raw, start.end())
            yield value


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{_printable(key)}")
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, f"{path}[]")
    elif isinstance(value, str) and value:
        yield path, value


def _printable(key: str) -> str:
    """A key may be someone's name or number. JMESPath's `*` stands for it, and still leads to the same place."""
    words = re.split(r"_|(?<=[a-z])(?=[A-Z])", key)
    is_plain = key.isidentifier() and all(
        not word or _USUAL.fullmatch(word.lower()) or is_generic(word) for word in words
    )
    return key if is_plain and not re.search(r"\d", key) else "*"
