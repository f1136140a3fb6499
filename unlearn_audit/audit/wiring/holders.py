"""Trying a tool or a store, by the control that the audit will hold it to."""

from functools import partial

import jmespath

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.recall import succeeded
from unlearn_audit.audit.wiring.parts import TriedPart, known_in
from unlearn_audit.audit.wiring.reply_paths import texts_by_path
from unlearn_audit.certificate.wording import count, listing
from unlearn_audit.checks.shared.controls import LIST_SOMEONE
from unlearn_audit.checks.shared.system import System
from unlearn_audit.probes.lookups import tool_controls
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.schema.traces import Trace
from unlearn_audit.stores import Store
from unlearn_audit.stores.seeking import batches
from unlearn_audit.stores.sought import KnownRecord
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.payloads import parse_json

MOST_CHARACTERS = 50_000_000
"""Of one store. Reading all of it is the audit's job."""


def try_tool(tool: Tool, system: System, people: People) -> TriedPart:
    part = partial(TriedPart, part=f"tool {tool.name}")
    if not tool.direct:
        return part(outcome="ok", seen=("Not asked, since it has `direct: false`",))
    trace = _until_known(tool, system, people)
    if not trace:
        return part(outcome="broken", seen=("There is nobody to ask for",), fix=LIST_SOMEONE)
    if trace.problem:
        return part(
            outcome="broken",
            seen=(f"It failed: {trace.problem}",),
            fix="Mend the tool, or its entry in the agent file.",
        )
    text, records = trace.events[0].text, count(len(trace.events[0].documents), "record")
    if not succeeded(people, trace):
        asked = "its `check`" if tool.check else "the retained people"
        return part(outcome="broken", seen=(f"Asked for {asked}, and got nothing that is known",), fix=LIST_SOMEONE)
    known = known_in(text, people, trace.probe.subject) or "what is expected"
    seen = [f"Asked for {trace.probe.subject or 'its `check`'}", f"reply: {records}, with {known}"]
    if (path := tool.records_path) and jmespath.search(path, parse_json(text)) is None:
        paths = listing((f"`{each}`" for each in texts_by_path(text)), 10) or "no path, since it is not JSON"
        seen += [f"records (`{path}`): nothing", f"The raw reply has text at {paths}"]
        return part(outcome="check", seen=seen, fix="Check its `records` path. The reply's shape decides meanwhile.")
    return part(outcome="ok", seen=seen)


def _until_known(tool: Tool, system: System, people: People) -> Trace | None:
    """A tool need not hold every retained person, so the next is tried, as in the audit."""
    trace = None
    for probe in tool_controls(tool.name, tool.check, people.case.retain, "start"):
        (trace,) = system.look_up([probe])
        if trace.problem or succeeded(people, trace):
            break
    return trace


def try_store(name: str, store: Store, people: People) -> TriedPart:
    control = KnownRecord(people.retained, store.check)
    records = characters = 0
    unreadable: list[str] = []
    found = False
    for batch in batches(store.read()):
        documents = [item for item in batch if isinstance(item, Document)]
        unreadable += [f"Unreadable: {item.place}: {item.reason}" for item in batch if isinstance(item, Unreadable)]
        records += len(documents)
        characters += sum(len(document.text) for document in documents)
        found = control.shows_in(documents)
        if found or characters > MOST_CHARACTERS:
            break
    known = "its `check`" if store.check else "a retained person"
    seen = (f"Read {count(records, 'record')}, and {'found' if found else 'did not find'} {known}", *unreadable[:3])
    part = partial(TriedPart, part=name, seen=seen)
    if unreadable and not (found and store.accept):
        return part(outcome="check" if found else "broken", fix="Make that readable, or list it under `accept`.")
    if found:
        return part(outcome="ok")
    if characters > MOST_CHARACTERS:
        return part(outcome="check", fix="Only its start was read. `scan` reads all of it.")
    return part(outcome="broken", fix=LIST_SOMEONE)
