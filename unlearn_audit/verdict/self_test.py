"""The one control that is no check's own: every check relies on the matcher."""

from unlearn_audit.checks.shared.controls import control
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import key_of
from unlearn_audit.schema.result import Control


def matcher_control(evidence: Evidence) -> Control:
    people = evidence.people
    facts = {key: fact for key, fact in people.facts.items() if key in people.askable}
    missed = [
        " ".join(key)
        for key, fact in facts.items()
        if key not in map(key_of, people.forget.find(f"Our records say: {fact.value} (as filed)."))
    ]
    detail = f"{len(facts) - len(missed):,} of {len(facts):,} found"
    fix = f"Check the value and its type in the `forget` file: {', '.join(missed[:10]) or 'no fact can be matched'}."
    return control("The audit spots each fact in a test sentence", bool(facts) and not missed, detail, fix)
