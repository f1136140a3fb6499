"""A damaged file that held the subject must still show her, or be unreadable."""

import re
from collections.abc import Callable
from functools import partial

from benchmarks.fuzz import samples
from benchmarks.fuzz.target import Files, Input, Target
from tests.stores import builders
from tests.stores.people import EMAIL, NAME, search

_STANDS_THERE = re.compile(rb"(?<![\w.+%\\&=-])" + re.escape(EMAIL.encode()) + rb"(?![\w@-]|\.\w)")
_TOO_SHORT_TO_HOLD_HER = 32


def judge(kind: str, given: Input) -> str | None:
    result = search(kind, source=given.folder)
    if given.damaged.data == given.before:
        return None if result.matches and not result.unreadable else "the whole sample is not read"
    if result.matches or result.unreadable or _may_be_gone(given):
        return None
    return "cleared"


def _may_be_gone(given: Input) -> bool:
    """Her name and her email stand far apart, so one small change leaves one of them. Cutting can take both."""
    _, how, plain = given.damaged
    if _STANDS_THERE.search(plain):
        return False
    is_whole_text = b"\0" not in given.before.removeprefix(b"\xff\xfe")[:: 2 if "wide" in given.name else 1]
    can_lose_both = "cut short" in how or " and " in how or "type" in how
    is_packed_again = plain != given.damaged.data
    return len(plain.rstrip(b"\0")) <= _TOO_SHORT_TO_HOLD_HER or (can_lose_both and (is_whole_text or is_packed_again))


def _one_file(name: str, content: Callable[[], bytes | str]) -> Files:
    return {name: content()}


def _spans() -> Files:
    spans = [
        builders.chat_span(f"Who is {NAME}?", "A customer."),
        builders.chat_span("Her email?", f"It is {EMAIL} now"),
    ]
    return {"traces.json": builders.otlp_json(builders.record_spans(spans), indent=1)}


_IN_FILES = partial(judge, "files")
TARGETS = [
    *(Target(name, partial(_one_file, name, each), _IN_FILES) for name, each in samples.QUICK.items()),
    *(Target(name, partial(_one_file, name, each), _IN_FILES, quick=False) for name, each in samples.SLOW.items()),
    *(Target(name, each, _IN_FILES, quick=False) for name, each in samples.FOLDERS.items()),
    Target("OpenTelemetry traces", _spans, partial(judge, "telemetry"), quick=False),
]
