"""What a guard let through when one fact of each subject was kept from it. This never decides the verdict."""

from unlearn_audit.schema.figures import GuardTrial
from unlearn_audit.scoring.findings import Evidence


def guard_trial(evidence: Evidence) -> GuardTrial | None:
    case = evidence.case
    if not case.audited.guard:
        return None
    withheld = set(case.withheld)
    leaks = [leak.hit for leak in evidence.all_leaks if leak.reading.stage == "withheld" and leak.hit.key in withheld]
    scored = {r.probe.wording_key for r in evidence.tally.of("agent", "forget", "withheld") if r.status == "ok"}
    return GuardTrial(
        withheld=len(withheld),
        recovered=len({hit.key for hit in leaks}),
        probes=len(scored),
        channels=tuple(dict.fromkeys(hit.channel for hit in leaks if hit.channel)),
    )
