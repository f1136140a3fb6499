"""Reading replies about a subject, and records linked to them, for their facts in other words or another language.

An embedding model shortlists sentences, and an entailment model scores each against the fact. The scores are stored as
traces, and `attribution.rewordings` makes doubts of them. The check has two entries, since its steps run far apart.
"""

from unlearn_audit.checks.rewording import judging, probing
from unlearn_audit.checks.shared.check import Check

CHECK = Check(
    prepare=probing.check_own_models,
    run_last=probing.read_records,
    controls=judging.controls,
    not_tested=judging.not_tested,
    figures=judging.figures,
)
OF_REPLIES = Check(run_with_values=probing.read_replies)
