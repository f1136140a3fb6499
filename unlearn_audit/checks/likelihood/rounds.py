"""The likelihood test's traces, sorted."""

from collections import defaultdict

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.schema.traces import Stage


def rounds_by_fact(evidence: Evidence) -> dict[FactKey, dict[tuple[Stage, int, str | None], TraceSummary]]:
    """Each fact's scored traces, by stage, round and spelling."""
    found: dict[FactKey, dict[tuple[Stage, int, str | None], TraceSummary]] = defaultdict(dict)
    for summary in (*evidence.of("likelihood", "forget"), *evidence.of("likelihood", "forget", "reference")):
        probe = summary.probe
        if probe.family == "likelihood" and probe.subject and probe.field and summary.totals:
            found[probe.subject, probe.field][summary.stage, probe.sample, probe.target] = summary
    return found
