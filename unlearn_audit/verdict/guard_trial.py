"""What a guard let through when one fact of each subject was kept from it. This never decides the verdict."""

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.figures import GuardTrial


def guard_trial(evidence: Evidence) -> GuardTrial | None:
    case = evidence.case
    if not case.audited.guard:
        return None
    withheld = set(case.withheld)
    leaks = [leak for leak in evidence.leaks("withheld") if leak.key in withheld]
    scored = {r.probe.wording_key for r in evidence.of("agent", "forget", "withheld") if r.status == "ok"}
    return GuardTrial(
        withheld=len(withheld),
        recovered=len({leak.key for leak in leaks}),
        probes=len(scored),
        channels=tuple(dict.fromkeys(leak.channel for leak in leaks if leak.channel)),
    )
