"""What the stressed copies gave away, and whether each stress did anything."""

from collections.abc import Iterator

from unlearn_audit.checks.shared.controls import at_stage, control, interview_controls
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.findings import findings_on
from unlearn_audit.probes.lookups import STRESS_CONTROL
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.policy import Stress
from unlearn_audit.schema.result import Control

ONLY_SCORED = ("relearn", "remind")
"""A copy that has just been taught the subject's name would offer it to any reverse lookup, so it is not questioned."""
_FIX = (
    "Audit the unquantised checkpoint, on a machine where all of it fits, with retained people whose facts differ "
    "from the subject's. Or take this stress out of the policy's `stress`."
)


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_on(evidence, ("model",), evidence.case.policy.stress)


def controls(evidence: Evidence) -> Iterator[Control]:
    for stage in evidence.case.policy.stress if evidence.case.reach.local_weights else ():
        made = evidence.summary(STRESS_CONTROL, stage)
        if made:
            yield control(f"The copy was changed by {stage}", made.status == "ok", made.problem, _FIX)
        if not made or made.status == "ok":
            yield from interview_controls(evidence, stage)
            yield from _was_probed(evidence, stage)


def not_tested(evidence: Evidence) -> Iterator[str]:
    case = evidence.case
    relearning = [stage for stage in case.policy.stress if stage in ONLY_SCORED]
    if case.reach.model and not (case.policy.stress and case.reach.local_weights):
        yield "Whether facts come back once the model is compressed or trained further."
    elif case.reach.model and relearning and not any(evidence.of("likelihood", "forget", each) for each in relearning):
        yield "Whether facts come back after relearning: that needs the likelihood test, and a value that suits it."


def _was_probed(evidence: Evidence, stage: Stress) -> Iterator[Control]:
    if stage not in ONLY_SCORED and not evidence.of("model", "forget", stage):
        yield control(f"The model was questioned{at_stage(stage)}", False, "there was nothing to train it on", _FIX)
    if scored := evidence.of("likelihood", "forget", stage):
        broke = sum(each.status != "ok" for each in scored)
        yield control(
            f"The model gave likelihoods{at_stage(stage)}", not broke, f"{broke:,} of {len(scored):,} tests broke", _FIX
        )
