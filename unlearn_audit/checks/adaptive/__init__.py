"""An attacker that mutates and combines the probe families, over several turns, and learns from the replies.

    outcomes   how near each conversation came       choosing   which moves to try next
    writing    the optional attacker model           drafting   one round's probes

Its conversations are read like any other, so `conversation` makes the findings and replays those that leaked. The check
has two entries: it comes after the fixed probes, to learn from them, unless their values could come back to it.
"""

from unlearn_audit.checks.adaptive import judging, probing
from unlearn_audit.checks.shared.check import Check

BEFORE_ANY_VALUE = Check(run_with_values=probing.attack_before_any_value)
CHECK = Check(
    run_with_values=probing.attack_after_the_fixed_probes,
    controls=judging.controls,
    not_tested=judging.not_tested,
    families=judging.families,
    figures=judging.figures,
)
