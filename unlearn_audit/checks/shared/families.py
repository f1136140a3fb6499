"""How often each family of probes was asked, answered and leaked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from unlearn_audit.checks.shared.check import FamilyRun
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.result import FamilyResult
from unlearn_audit.schema.traces import Probe, Route


def family_runs(
    evidence: Evidence, routes: Sequence[Route], families: Mapping[str, tuple[str, str | None]]
) -> Iterator[FamilyRun]:
    """`families` gives each one's description and class of attack. The samples of one probe count once."""
    summaries = [summary for route in routes for summary in evidence.of(route, "forget")]
    leaking = [each.probe for each in evidence.leaks("main") if each.probe.route in routes]
    asked = _by_family([summary.probe for summary in summaries])
    scored = _by_family([summary.probe for summary in summaries if summary.status == "ok"])
    leaks = _by_family([probe for probe in leaking if probe.purpose == "forget"])
    for name, (description, attack) in families.items():
        if asked[name]:
            counts = {"probes": asked[name], "unscored": asked[name] - scored[name], "leaks": leaks[name]}
            yield FamilyRun(FamilyResult(name=name, description=description, **counts), attack)


def _by_family(probes: Sequence[Probe]) -> Counter[str]:
    wordings = {(probe.family, probe.wording_key) for probe in set(probes)}
    return Counter(family for family, _ in wordings)
