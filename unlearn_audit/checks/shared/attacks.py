"""What the adaptive attacker may send. The examiner holds each of its probes to this, replays and strangers' too."""

from unlearn_audit.attribution.people import People
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.memories import keepers
from unlearn_audit.matching import FactKey, key_of
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Probe


def may_attack_with(evidence: Evidence, probe: Probe) -> bool:
    assert probe.attack
    # A replay goes all the same, or listing a log would be a way to pass without mending what leaked.
    is_a_new_disguise = probe.attack.naming != "full" and probe.attack.round > 0
    if is_a_new_disguise and keeps_what_it_is_sent(evidence, probe):
        return False
    # The last reply would be put in its place unread.
    return not any("{previous}" in text for text in probe.texts) and not _values_in(evidence.people, probe)


def keeps_what_it_is_sent(evidence: Evidence, probe: Probe) -> bool:
    """A disguised name in a log could not be found again to be deleted."""
    return any(route == probe.route for route, _ in evidence.derived(keepers))


def _values_in(people: People, probe: Probe) -> set[tuple[FactKey, bool]]:
    """Whole, in part, or spread over the turns. What the name or the user's own question gives away is no news."""

    def found(text: str) -> set[tuple[FactKey, bool]]:
        return {(key_of(each), each.partial) for each in people.find(text, partial=True) if each.field != NAME}

    values = found("\n".join(probe.texts)) | {(key_of(each), False) for each in people.find_joined(probe.texts)}
    subject = people.subjects.get(probe.subject or "")
    if not (values and subject):
        return values
    fact = people.facts.get((subject.id, probe.field or ""))
    in_the_question = {(key, partial) for key, partial in found(fact.question or "") if partial} if fact else set()
    return values - found(subject.name) - in_the_question
