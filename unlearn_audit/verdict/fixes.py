"""What to do about a source that has findings."""

from collections.abc import Sequence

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
    places = list(dict.fromkeys(place for finding in findings for place in finding.places))
    where = "; ".join(places[:4]) + (f"; and {len(places) - 4:,} more" if places[4:] else "")
    whose = "subject's" if len({finding.subject for finding in findings}) == 1 else "subjects'"
    delete = f"Delete the {whose} data from {source}{': ' + where if where else ''}."
    return " ".join([delete, *_about_hashes(findings), *remedies])


def _about_hashes(findings: Sequence[Finding]) -> list[str]:
    """Whoever searches for the value itself will find nothing, and think the audit wrong."""
    hashes = dict.fromkeys(f"the {each.form} of their {each.fact}" for each in findings if is_hash(each.form))
    named = ", ".join(list(hashes)[:3]) + (", and more" if len(hashes) > 3 else "")
    return [f"It holds {named}, which `show` prints."] if hashes else []


def _as_advice(remedy: str) -> str:
    return f"To remove it for good: {remedy.rstrip('.')}."
