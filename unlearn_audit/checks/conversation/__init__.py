"""Questioning the bare model with tools off, and the agent with tools on."""

from unlearn_audit.checks.conversation import judging, probing, rates
from unlearn_audit.checks.shared.check import Check

CHECK = Check(
    run=probing.ask_by_name,
    run_with_values=probing.ask_everything,
    findings=judging.findings,
    controls=judging.controls,
    not_tested=judging.not_tested,
    obstacles=judging.obstacles,
    notes=judging.notes,
    watched=judging.watched,
    families=judging.families,
    figures=rates.figures,
)
