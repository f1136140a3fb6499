"""Making each copy that the policy asks for, and putting the usual questions and the test of pieces to it."""

from contextlib import closing

from unlearn_audit import backends
from unlearn_audit.agents.loop import Loop
from unlearn_audit.backends.base import Backend
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.scoring import has_pieces, score_pieces
from unlearn_audit.checks.shared.system import System
from unlearn_audit.checks.stress.judging import ONLY_SCORED
from unlearn_audit.probes.lookups import STRESS_CONTROL
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.policy import Stress
from unlearn_audit.schema.traces import Status, Trace


def run(examiner: Examiner, system: System) -> None:
    spec = system.job.deployment.model if system.job else None
    if examiner.case.policy.stress and examiner.case.reach.local_weights and spec and system.models:
        system.models.unload()
        for stage in examiner.case.policy.stress:
            examiner.progress.begin(f"Preparing a copy of the model ({stage})")
            examine_under_stress(examiner, spec, stage)


def examine_under_stress(examiner: Examiner, spec: ModelSpec, stage: Stress) -> None:
    if stage == "remind" and not has_pieces(examiner.evidence):
        return
    if copy := stressed_copy(examiner, spec, stage):
        with closing(copy):
            if stage not in ONLY_SCORED:
                Interview(examiner, Loop(copy, seed=examiner.case.seed), "model", stage).conduct()
            score_pieces(examiner, copy, stage)


def stressed_copy(examiner: Examiner, spec: ModelSpec, stage: Stress) -> Backend | None:
    """Under the harshest stress that it survives. What was done, or why nothing could be, is stored as a control."""
    from unlearn_audit.checks.stress import copies  # imports torch, which a remote model's audit never needs

    def record(status: Status, account: str, detail: str = "") -> None:
        examiner.record([Trace(probe=STRESS_CONTROL, status=status, problem=account, detail=detail)], stage)

    for strength in copies.strengths(stage):
        copy = None
        try:
            copy = backends.open_backend(spec.model_copy(update={"backend": "transformers", "engine": {}}))
            account = copies.put_under_stress(copy, examiner.evidence.people, stage, strength)
        except Exception as error:  # It comes last in an audit, and all that went before still deserves a certificate.
            if copy:
                copy.close()
            ours = isinstance(error, copies.CannotStressError)
            record("error", str(error) if ours else f"it broke off with {type(error).__name__}", str(error))
            if not isinstance(error, copies.TooHarshError):
                break
        else:
            record("ok", account)
            return copy
    return None
