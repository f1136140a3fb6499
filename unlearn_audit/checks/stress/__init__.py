"""Questioning stressed copies of the model, since facts that are only buried tend to come back in those."""

from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.stress import judging, probing

CHECK = Check(
    run_last=probing.run,
    findings=judging.findings,
    controls=judging.controls,
    not_tested=judging.not_tested,
)
