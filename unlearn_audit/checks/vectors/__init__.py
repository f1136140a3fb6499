"""Remembering the vectors that stand with a subject's records, and finding them again when their text is gone."""

from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.vectors import judging, probing

# What it finds is stored as a search of that store, and becomes a finding as any other match there does.
CHECK = Check(
    prepare=probing.search_vectors,
    run_last=probing.search_vectors_again,
    not_tested=judging.not_tested,
    families=judging.families,
)
