"""Reading all that the stores, the tools' sources and the system prompt hold."""

from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.stores import judging, probing

CHECK = Check(
    prepare=probing.search_first,
    run_with_values=probing.look_for_markers,
    run_last=probing.search_last,
    findings=judging.findings,
    controls=judging.controls,
    not_tested=judging.not_tested,
    never_tested=judging.NEVER_TESTED,
    obstacles=judging.obstacles,
    notes=judging.notes,
    watched=judging.watched,
    families=judging.families,
)
