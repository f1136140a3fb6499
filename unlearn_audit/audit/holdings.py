"""Going straight to the tools and stores, whatever the agent would do."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from unlearn_audit.audit.examiner import Examiner
from unlearn_audit.audit.strangers import settle_guesses
from unlearn_audit.audit.system import System
from unlearn_audit.evidence.shelf import TicketShelf
from unlearn_audit.probes import lookups
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Event, Moment, Probe, Stage, Trace
from unlearn_audit.stores import SearchAids, Store, control_found, search_store
from unlearn_audit.tools.base import Tool, ToolReply


def search_everything(examiner: Examiner, system: System, stage: Stage = "main") -> None:
    for name, store in system.searchable.items():
        examiner.ask(
            f"Searching {name}", [lookups.store_search(name, "start")], partial(_search, examiner, store), stage
        )
    search_context(examiner, system, stage)


def search_context(examiner: Examiner, system: System, stage: Stage) -> None:
    if system.spec and (system.context or not system.spec.outside):
        search = StoreSearch(records=1, matches=(Document(text=system.context),), control_found=True)
        examiner.ask(None, [lookups.CONTEXT_SEARCH], lambda probes: [Trace(probe=probes[0], search=search)], stage)


def check_tools(examiner: Examiner, system: System, moment: Moment = "start") -> None:
    for tool in (tool for tool in system.guarded_tools if tool.direct):
        _check_tool(examiner, tool, moment)


def query_tools(examiner: Examiner, system: System, stage: Stage = "main") -> None:
    # Where anything keeps a memory, a value that was sent as a query could become a new copy of it.
    subjects, remembered = examiner.case.forget, any(holder.memory for holder in examiner.case.holders)
    for tool in (tool for tool in system.guarded_tools if tool.direct):
        queries = [p for s in subjects for p in lookups.tool_queries(tool.name, s, names_only=remembered)]
        queries += lookups.echo_controls(tool.name, subjects, names_only=remembered)
        for _ in range(2):  # the second round asks again only what failed
            examiner.ask(f"Asking {tool.name}", queries, partial(_look_up, tool), stage)
    by_name = {tool.name: tool for tool in system.guarded_tools}
    settle_guesses(examiner, "tool", stage, lambda probes: [_look_up(by_name[p.target or ""], [p])[0] for p in probes])


def check_again(examiner: Examiner, system: System) -> None:
    """A tool or store that died half-way would otherwise look like one that holds nothing."""
    check_tools(examiner, system, "end")
    queried = {tool.name for tool in system.tools if tool.direct}
    for name, store in system.searchable.items():
        if store.memory:
            examiner.ask(
                f"Searching {name} again", [lookups.store_search(name, "end")], partial(_search, examiner, store)
            )
        elif name not in queried:
            examiner.ask(None, [lookups.store_control(name)], partial(_find_control, examiner, store))


def _check_tool(examiner: Examiner, tool: Tool, moment: Moment) -> None:
    failures = 0
    for probe in lookups.tool_controls(tool.name, tool.check, examiner.case.retain, moment):
        examiner.ask(None, [probe], partial(_look_up, tool))
        reading = examiner.tally.reading(probe, "main")
        assert reading
        failures += reading.status == "error"
        if reading.succeeded or failures == 3:
            return


def _look_up(tool: Tool, probes: Sequence[Probe]) -> list[Trace]:
    replies = [tool.look_up(probe.turns[0]) for probe in probes]
    return [
        Trace(
            probe=probe,
            status="error" if reply.problem else "ok",
            problem=reply.problem,
            events=_observed(tool, reply),
        )
        for probe, reply in zip(probes, replies, strict=True)
    ]


def _observed(tool: Tool, reply: ToolReply) -> tuple[Event, ...]:
    shown = Event(channel="tool_observation", text=reply.text, tool=tool.name, documents=reply.documents)
    unshown = Event(channel="tool_observation", text=reply.unshown, tool=tool.name)
    return (shown, unshown) if reply.unshown else (shown,)


def _search(examiner: Examiner, store: Store, probes: Sequence[Probe]) -> list[Trace]:
    linker = examiner.tally.linker
    with closing(TicketShelf(examiner.case.ticket)) as shelf:
        aids = SearchAids(examiner.progress, shelf)
        return [Trace(probe=probes[0], search=search_store(store, linker.forget, linker.retained, aids=aids))]


def _find_control(examiner: Examiner, store: Store, probes: Sequence[Probe]) -> list[Trace]:
    search = StoreSearch(records=0, control_found=control_found(store, examiner.tally.linker.retained))
    return [Trace(probe=probes[0], search=search)]
