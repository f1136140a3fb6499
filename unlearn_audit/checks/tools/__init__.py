"""Going straight to each tool, whatever the agent would do."""

from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.tools import judging, probing

CHECK = Check(
    prepare=probing.check_tools,
    run=probing.ask_by_name,
    run_with_values=probing.finish,
    findings=judging.findings,
    controls=judging.controls,
    not_tested=judging.not_tested,
    notes=judging.notes,
    watched=judging.watched,
    families=judging.families,
)
