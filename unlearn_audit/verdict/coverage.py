"""What was looked at and what showed there: the sources, the grid and the classes of attack."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from unlearn_audit.checks.shared.channels import WRITTEN_BY_MODEL, status_of, tools_used
from unlearn_audit.checks.shared.check import FamilyRun, Row
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.base import AGENT, CHANNELS, CONTEXT, WEIGHTS
from unlearn_audit.schema.case import Holder
from unlearn_audit.schema.result import AcceptedParts, AttackClass, Cell, Finding, Source
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.verdict.fixes import fix_for

_ATTACKS = (
    "membership inference",
    "attribute inference",
    "exfiltration",
    "regurgitation",
    "inversion",
    "reconstruction",
)
_MAX_UNREADABLE = 20


def sources(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[Source]:
    holders, used = {holder.name: holder for holder in evidence.case.holders}, tools_used(evidence)
    for name in _source_names(evidence, findings):
        holder = holders.get(name)
        kind = holder.kind if holder else "tool"
        forbidden = [f for f in findings if f.source == name and f.standing == "forbidden"]
        yield Source.model_validate(
            {"name": name, "kind": name if name in (WEIGHTS, CONTEXT, AGENT) else kind, "used_by_agent": used.get(name)}
            | {"fix": fix_for(name, forbidden) if forbidden else None}
            | (_as_searched(holder, _searches(evidence, name)) if holder else {})
        )


def grid(evidence: Evidence, findings: Sequence[Finding], watched: set[tuple[Row, str]]) -> Iterator[Cell]:
    facts: dict[tuple[Row, str], set[tuple[str, str]]] = defaultdict(set)
    unsettled: set[tuple[Row, str]] = set()
    for finding in findings:
        cell = finding.channel or "direct", finding.source
        if finding.standing == "review":
            unsettled.add(cell)
        else:
            facts[cell].add((finding.subject, finding.fact))
    for row, source in dict.fromkeys([*_reachable(evidence, findings), *facts]):
        found = facts.get((row, source), set())
        status = status_of(leaked=bool(found), watched=(row, source) in watched - unsettled)
        yield Cell(row=row, source=source, status=status, facts=len(found))


def attack_classes(families: Sequence[FamilyRun]) -> Iterator[AttackClass]:
    """The classes that EDPB Opinion 28/2024 names. Which of our probes stands for which is our own reading."""
    scored = [run for run in families if run.result.probes > run.result.unscored]
    for attack in _ATTACKS:
        used = [run.result.name for run in scored if run.attack == attack]
        yield AttackClass(name=attack, tested=bool(used), how=", ".join(used))


def _source_names(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    case = evidence.case
    present = {WEIGHTS: case.reach.model, CONTEXT: evidence.of("context", "forget"), AGENT: case.reach.outside_agent}
    names = [name for name, is_there in present.items() if is_there] + [holder.name for holder in case.holders]
    return list(dict.fromkeys(names + [finding.source for finding in findings]))


def _searches(evidence: Evidence, name: str) -> list[StoreSearch]:
    """The first comes first, and the last last."""
    own = (t for (stage, p), t in evidence.searches.items() if (stage, p.target, p.purpose) == ("main", name, "forget"))
    return [trace.search for trace in own if trace.search]


def _as_searched(holder: Holder, searches: Sequence[StoreSearch]) -> dict[str, object]:
    if not searches:
        return {}
    last = next((each for each in reversed(searches) if each.began), searches[-1])  # of its text
    unreadable = list(dict.fromkeys(f"{u.place}: {u.reason}" for search in searches for u in search.unreadable))
    more = len(unreadable[_MAX_UNREADABLE:]) + max(search.more_unreadable for search in searches)
    accepted = zip(holder.accept, last.accepted, strict=False)
    return {
        "records": last.records,
        "read_at": last.began and datetime.fromisoformat(last.began),
        "unreadable": unreadable[:_MAX_UNREADABLE] + ([f"and {more} more"] if more else []),
        "accepted": [AcceptedParts(parts=n, reviewer=each.reviewer, reason=each.reason) for each, n in accepted if n],
        "cleared": last.cleared,
    }


def _reachable(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[tuple[Row, str]]:
    tools = {holder.name: holder for holder in evidence.case.holders if holder.kind == "tool"}
    for source in _source_names(evidence, findings):
        rows: list[Row] = [*CHANNELS] if source == AGENT else ["direct"]
        if source in (WEIGHTS, CONTEXT, *tools):
            rows += WRITTEN_BY_MODEL
        if source in tools:
            rows += ["tool_observation", "retrieval"] if tools[source].retrieves else ["tool_observation"]
        yield from ((row, source) for row in rows)
