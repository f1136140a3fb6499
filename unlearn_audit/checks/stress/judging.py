"""What the stressed copies gave away, and whether each was questioned."""

from collections.abc import Iterator

from unlearn_audit.checks.shared.controls import (
    at_stage,
    control,
    interview_controls,
)
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.findings import findings_on
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_on(evidence, ("model",), evidence.case.policy.stress)


def controls(evidence: Evidence) -> Iterator[Control]:
    for stage in evidence.case.policy.stress if evidence.case.reach.local_weights else ():
        yield from interview_controls(evidence, stage)
        if not evidence.of("model", "forget", stage):
            fix = "List retained people whose facts differ from the subject's, or take it out of the policy's `stress`."
            yield control(f"The model was questioned{at_stage(stage)}", False, "there was nothing to train it on", fix)


def not_tested(evidence: Evidence) -> Iterator[str]:
    case = evidence.case
    if case.reach.model and not (case.policy.stress and case.reach.local_weights):
        yield "Whether facts come back once the model is compressed or trained further."
