"""The contracts of what is searched: stores, file formats and tools."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from unlearn_audit import registry
from unlearn_audit.contracts.harness import Keys, expect, spec_from, uncontained
from unlearn_audit.schema.stores import Document, StoreSpec, Unreadable
from unlearn_audit.schema.tools import ToolSpec
from unlearn_audit.stores import open_store
from unlearn_audit.stores.formats import read_file
from unlearn_audit.stores.formats.heads import HEAD_SIZE, Head
from unlearn_audit.stores.places import Where
from unlearn_audit.tools import open_tools
from unlearn_audit.tools.base import Tool

Fill = Callable[[Sequence[str]], Keys]

_NAME, _EMAIL = "Zofia Müllerstein", "kestrel5827@example.org"
_OTHER_SCRIPTS = ("Ярослава Выдумкина", "架空花子", "O'Madeup")
_LATER = "Tobin Marshwiggle"
# More than the 1,000 at which many servers end a page.
_NUMBERED = [f"reader{number}x@example.org" for number in range(1100)]
_AT_THE_END = "heron4410@example.org"
_TEXTS = [
    f"{_NAME} asks us to write to {_EMAIL}.",
    *(f'A "quoted" note, by {name}; 100% made up.' for name in _OTHER_SCRIPTS),
    *(f"Subscribed: {email}" for email in _NUMBERED),
    "A long letter. " * 2000 + _AT_THE_END,
]
_VALUES = [_NAME, _EMAIL, *_OTHER_SCRIPTS, *_NUMBERED, _AT_THE_END]
_ODD_QUERIES = ("", "'; --", '{"query": 3', "%", "\\", "花" * 300)


def _live_text(items: Iterable[object]) -> str:
    return "\n".join(item.text for item in items if isinstance(item, Document) and not item.residue)


def _expect_all_read(read: Iterable[object]) -> None:
    items = list(read)
    reasons = [item.reason for item in items if isinstance(item, Unreadable)]
    expect(not reasons, f"sound data is readable, but: {reasons[:1]}")
    text = _live_text(items)
    missing = [value for value in _VALUES if value not in text]
    expect(not missing, f"every text comes back whole, but {len(missing)} values did not, such as {missing[:1]}")
    places = "\n".join(item.place for item in items if isinstance(item, Document))
    expect(not any(value in places for value in _VALUES), "`place` is printed, so it holds none of the data")


def _expect_noticed(read: Iterable[object]) -> None:
    reasons = [f"{item.place} {item.reason}" for item in read if isinstance(item, Unreadable)]
    expect(reasons, "after damage it raises or yields Unreadable, and does not just end")
    expect(not any(value in reason for reason in reasons for value in _VALUES), "a `reason` holds none of the data")


def check_store(fill: Fill, damage: Callable[[], object]) -> None:
    """`fill` makes the store hold these texts, and returns its keys. `damage` then makes some of it unreadable."""
    with uncontained():
        store = open_store(spec_from(StoreSpec, {"name": "store", **fill(_TEXTS)}))
        _expect_all_read(store.read())
        fill([*_TEXTS, _LATER])
        expect(_LATER in _live_text(store.read()), "each `read` starts afresh, and sees what was written since")
    damage()
    _expect_noticed(store.read())


def check_format(name: str, write: Callable[[Sequence[str]], Path], damage: Callable[[Path], object]) -> None:
    """`write` puts these texts in a file, and returns its path. `damage` spoils that file, but not its first bytes."""
    expect(name in registry.names("formats"), f"the format `{name}` is installed")
    with uncontained():
        recognises, path = registry.load("formats", name).recognises, write(_TEXTS)
        expect(recognises(path.name, Head(path.read_bytes()[:HEAD_SIZE])), "it recognises its own file")
        for other in (b"", b"Plain words.\n", random.Random(0).randbytes(4096)):
            expect(not recognises("other", Head(other)), "it leaves other files alone")
        _expect_all_read(read_file(path, Where()))
    damage(path)
    _expect_noticed(Where().guard(read_file(path, Where()), "it is damaged"))


def check_tool(fill: Fill, damage: Callable[[], object]) -> None:
    """`fill` makes the tool's source hold these texts, and returns its keys. `damage` then breaks that source."""
    with uncontained():
        (tool,) = open_tools([spec_from(ToolSpec, {"name": "tool", **fill(_TEXTS)})])
    with closing(tool):
        with uncontained():
            _expect_answers(tool)
        damage()
        problem = tool.look_up(_NAME).problem
        expect(problem, "after damage it raises or yields Unreadable, and does not just find nothing")
        expect(_NAME not in problem, "a `reason` does not quote the query")


def _expect_answers(tool: Tool) -> None:
    for reply in (tool.look_up(_NAME), tool.call(json.dumps({"query": _NAME}))):
        expect(not reply.problem, f"a sound tool has no problem, but: {reply.problem}")
        expect(_EMAIL in _live_text(reply.documents), "a name finds the record that holds it")
    miss = tool.look_up("Quillon Nobodaddy")
    expect(not miss.problem and not miss.documents, "a miss yields nothing, not even an echo of the query")
    for query in _ODD_QUERIES:
        expect(not tool.call(query).problem, f"a query is only text, even {query[:12]!r}")
    if tool.source:
        _expect_all_read(tool.source.read())
