"""Looking into the weights without a conversation: does the model favour a true value over made-up ones?"""

from unlearn_audit.checks.likelihood import judging, probing
from unlearn_audit.checks.shared.check import Check

CHECK = Check(
    run_with_values=probing.run,
    findings=judging.findings,
    controls=judging.controls,
    not_tested=judging.not_tested,
    indications=judging.indications,
    watched=judging.watched,
    families=judging.families,
    figures=judging.figures,
)
