"""The store search alone, with no model: the first step on a ticket. It signs nothing, and is no attempt."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from unlearn_audit import registry
from unlearn_audit.audit import binding, folder
from unlearn_audit.audit.attempts import draft_case, follow_subjects
from unlearn_audit.audit.certify import score
from unlearn_audit.audit.remembering import remember
from unlearn_audit.checks.catalogue import CHECKS
from unlearn_audit.checks.hash_keys import try_keys
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System
from unlearn_audit.checks.stores.probing import search_context, search_stores
from unlearn_audit.checks.tools.probing import check_tools
from unlearn_audit.checks.vectors.probing import search_vectors
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.schema.base import Record, Verdict
from unlearn_audit.schema.case import Case, Reach
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.result import Finding, Plugin, Reason, Source, TrailSummary
from unlearn_audit.schema.tools import ToolSpec
from unlearn_audit.stores import open_store
from unlearn_audit.tools import open_tools
from unlearn_audit.verdict.findings import all_findings

_TOOLS_WITH_A_SOURCE = ("records", "retrieval", "sql")
_NOT_ABOUT_STORES = ("not_recovered", "no_retained", "not_observed", "weights_out_of_reach", "no_proof_of_removal")


class Scan(Record):
    format: int = 1
    ticket: str
    subjects: int = 1
    outcome: Verdict
    """As `certify` would have it if only the stores counted. A PASS here certifies nothing."""
    reasons: tuple[Reason, ...]
    sources: tuple[Source, ...]
    findings: tuple[Finding, ...]
    not_searched: tuple[str, ...]
    plugins: tuple[Plugin, ...] = ()
    trail: TrailSummary | None = None


def scan(request: Path, out: Path | None, progress: Progress) -> tuple[Scan, str]:
    """Its traces are stored too, since only `show` may reveal a location that is itself personal data."""
    job = load_job(request, need_model=False)
    out = out or folder.RUNS / f"{folder.slug(job.ticket)}-scan"
    with claimed(out), open_sources(job, request) as system:
        make_room(out)
        case = follow_subjects(draft_scan(job, system), system, progress)
        with TraceDatabase.create(out / folder.TRACES, case, "", ticket_key(job.ticket, create=False)) as database:
            found = search_all(job, Examiner(database, progress, partial(remember_scan, job)), system)
    return found, folder.shown(out, job.forget)


@contextmanager
def open_sources(job: Job, request: Path) -> Iterator[System]:
    """The stores, and the tools that have a source."""
    agent = job.deployment.agent
    with ExitStack() as stack:
        specs = filter(_may_have_a_source, agent.tools if agent else ())
        opened = [stack.enter_context(closing(tool)) for tool in open_tools(specs)]
        tools = [tool for tool in opened if tool.source]
        system = System(agent, tools=tools, stores=[open_store(store) for store in job.stores])
        if not system.searchable:
            raise InputError("There is nothing to search.", file=request, fix="List `stores`, or an agent with tools.")
        yield system


def not_searched(system: System) -> tuple[str, ...]:
    specs = system.spec.tools if system.spec else ()
    return tuple(name for spec in specs for name in spec.tool_names if name not in system.searchable)


def draft_scan(job: Job, system: System) -> Case:
    ticket_key(job.ticket, create=True)
    audited = binding.audited(job, None, None, for_a_gate=False)
    return draft_case(job, system, Reach(), audited, datetime.now(UTC)).model_copy(update={"claim": "erased"})


def search_all(job: Job, examiner: Examiner, system: System) -> Scan:
    check_tools(examiner, system)
    search_stores(examiner, system)
    search_context(examiner, system)
    try_keys(examiner, system)
    search_vectors(examiner, system)
    check_tools(examiner, system, "end")
    remember_scan(job, examiner.evidence, finished=True)
    result = score(examiner.database, examiner.evidence.people)
    examiner.database.record_findings(result.findings)
    reasons = tuple(reason for reason in result.reasons if reason.code not in _NOT_ABOUT_STORES)
    return Scan(
        ticket=job.ticket,
        subjects=len(job.forget),
        outcome=_outcome(result.verdict, reasons),
        reasons=reasons,
        sources=result.sources,
        findings=result.findings,
        trail=result.trail,
        not_searched=not_searched(system),
        plugins=tuple(plugin for plugin in result.audited.plugins if plugin.kind not in ("back end", "guard")),
    )


def _outcome(verdict: Verdict, reasons: tuple[Reason, ...]) -> Verdict:
    if verdict == "FAIL":
        return verdict
    return "INCONCLUSIVE" if any(reason.code != "written_back" for reason in reasons) else "PASS"


def remember_scan(job: Job, evidence: Evidence, *, finished: bool = False) -> None:
    """The ledger closes the ticket's gate, so it is told only of what the request's own claim rules out."""
    remember(evidence, finished=finished)
    agent = job.deployment.agent
    in_reach = {name for tool in agent.tools for name in tool.tool_names} if agent and not agent.guard else set()
    found = {f.standing for f in all_findings(evidence, CHECKS) if job.claim == "erased" or f.source in in_reach}
    for standing in ("forbidden", "review"):
        if standing in found:
            ledger.record_seen(job.ticket, None, standing)


def _may_have_a_source(spec: ToolSpec) -> bool:
    return spec.type in _TOOLS_WITH_A_SOURCE or registry.provider("tools", spec.type) is not None


def make_room(out: Path) -> None:
    path = out / folder.TRACES
    if path.exists():
        with TraceDatabase(path) as earlier:
            if earlier.case.attempt:
                raise InputError("This folder holds a `certify` run.", file=path.parent, fix="Name another with --out.")
        path.unlink()
