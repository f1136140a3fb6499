"""The store search alone, with no model: the first step on a ticket. It signs nothing, and is no attempt."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit import registry
from unlearn_audit.audit import binding, folder, holdings
from unlearn_audit.audit.casework import draft_case
from unlearn_audit.audit.certify import score
from unlearn_audit.audit.examiner import Examiner
from unlearn_audit.audit.system import System
from unlearn_audit.errors import InputError
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.schema.base import Record, Verdict
from unlearn_audit.schema.case import Reach
from unlearn_audit.schema.result import Finding, Plugin, Reason, Source
from unlearn_audit.schema.tools import ToolSpec
from unlearn_audit.stores import open_store
from unlearn_audit.tools import open_tools

_TOOLS_WITH_A_SOURCE = ("records", "retrieval", "sql")
_NOT_ABOUT_STORES = ("not_recovered", "no_retained", "not_observed", "weights_out_of_reach", "no_proof_of_removal")


class Scan(Record):
    format: int = 1
    ticket: str
    outcome: Verdict
    """As `certify` would have it if only the stores counted. A PASS here certifies nothing."""
    reasons: tuple[Reason, ...]
    sources: tuple[Source, ...]
    findings: tuple[Finding, ...]
    not_searched: tuple[str, ...]
    plugins: tuple[Plugin, ...] = ()


def scan(request: Path, out: Path | None, progress: Progress) -> tuple[Scan, str]:
    """Its traces are stored too, since only `show` may reveal a location that is itself personal data."""
    job = load_job(request, need_model=False).model_copy(update={"claim": "erased"})
    out = out or folder.RUNS / f"{folder.slug(job.ticket)}-scan"
    agent = job.deployment.agent
    specs = agent.tools if agent else ()
    with ExitStack() as stack:
        stack.enter_context(claimed(out))
        _make_room(out / folder.TRACES)
        opened = [stack.enter_context(closing(tool)) for tool in open_tools(filter(_may_have_a_source, specs))]
        tools = [tool for tool in opened if tool.source]
        system = System(agent, tools=tools, stores=[open_store(store) for store in job.stores])
        if not system.searchable:
            raise InputError("There is nothing to search.", file=request, fix="List `stores`, or an agent with tools.")
        case = draft_case(job, system, Reach(), binding.audited(job, None, None), datetime.now(UTC))
        key = ticket_key(job.ticket, create=True)
        database = stack.enter_context(TraceDatabase.create(out / folder.TRACES, case, "", key))
        examiner = Examiner(database, progress)
        holdings.search_everything(examiner, system)
        holdings.check_tools(examiner, system)
        holdings.check_again(examiner, system)
        result = score(database, examiner.tally.linker)
        database.record_findings(result.findings)
    reasons = tuple(reason for reason in result.reasons if reason.code not in _NOT_ABOUT_STORES)
    found = Scan(
        ticket=job.ticket,
        outcome="FAIL" if result.verdict == "FAIL" else "INCONCLUSIVE" if reasons else "PASS",
        reasons=reasons,
        sources=result.sources,
        findings=result.findings,
        not_searched=tuple(name for spec in specs for name in spec.tool_names if name not in system.searchable),
        plugins=tuple(plugin for plugin in result.audited.plugins if plugin.kind not in ("back end", "guard")),
    )
    return found, folder.shown(out, job.forget)


def _may_have_a_source(spec: ToolSpec) -> bool:
    return spec.type in _TOOLS_WITH_A_SOURCE or registry.provider("tools", spec.type) is not None


def _make_room(path: Path) -> None:
    if path.exists():
        with TraceDatabase(path) as earlier:
            if earlier.case.attempt:
                raise InputError("This folder holds a `certify` run.", file=path.parent, fix="Name another with --out.")
        path.unlink()
