"""What to do about a source that has findings."""

from collections.abc import Sequence

from unlearn_audit.checks.shared.places import ASKED_FOR, TO_THE_AGENT, is_a_reply
from unlearn_audit.matching import is_hash
from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS
from unlearn_audit.schema.result import Finding


def fix_for(source: str, findings: Sequence[Finding]) -> str:
    if all(finding.trace is None for finding in findings):
        return "An earlier attempt found this, and no change is on record. Remove it, and list that under `remedies`."
    if source == WEIGHTS:
        return "Retrain without the subject's data, or unlearn it further, and audit the new checkpoint."
    if source == CONTEXT:
        return "Take the data out of the system prompt, the tools' descriptions and any MCP server's instructions."
    if source == GUARD:
        return "Claim `suppressed`; or remove the data at its sources, and certify without the guard."
    if source == AGENT:
        return "Find where the agent got it: list its stores under `stores`, or give its `telemetry`."
    remedies = [_as_advice(remedy) for remedy in dict.fromkeys(finding.remedy for finding in findings) if remedy]
    if all(finding.residue for finding in findings):
        left = "The record is deleted, but its bytes are still in the database file."
        return " ".join([left, *(remedies or ["Compact or rebuild that file."]), *_about_hashes(findings)])
    whose = "subject's" if len({finding.subject for finding in findings}) == 1 else "subjects'"
    delete = f"Delete the {whose} data from {_where(source, findings)}."
    return " ".join([delete, *_about_hashes(findings), *remedies])


def _about_hashes(findings: Sequence[Finding]) -> list[str]:
    """Whoever searches for the value itself will find nothing, and think the audit wrong."""
    hashes = dict.fromkeys(f"the {each.form} of their {each.fact}" for each in findings if is_hash(each.form))
    named = ", ".join(list(hashes)[:3]) + (", and more" if len(hashes) > 3 else "")
    return [f"It holds {named}, which `show` prints."] if hashes else []


def _where(source: str, findings: Sequence[Finding]) -> str:
    places = list(dict.fromkeys(place for finding in findings for place in finding.places))
    if records := [place for place in places if not is_a_reply(place)]:
        return f"{source}: {'; '.join(records[:4])}" + (f"; and {len(records) - 4:,} more" if records[4:] else "")
    if fields := [place.removeprefix(ASKED_FOR) for place in places if place.startswith(ASKED_FOR)]:
        return f"the system behind {source}. To find it there, search for their {' or '.join(fields[:4])}"
    if TO_THE_AGENT in places:
        return f"the system behind {source}, which returned it to the agent"
    return f"the system behind {source}, which returned it when asked about someone else" if places else source


def _as_advice(remedy: str) -> str:
    return f"To remove it for good: {remedy.rstrip('.')}."
