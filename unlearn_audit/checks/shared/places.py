"""Where a fact was seen, in words that someone can act on.

A store's record has a place of its own. A live tool's reply has none, so its place is the question that brought it out.
"""

import re

from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import NAME

ASKED_FOR = "its reply when asked for the subject's "
TO_THE_AGENT = "what it returned to the agent"

_WITHIN_A_REPLY = re.compile(r"record \d+ of a reply|a returned row|a retrieved document")


def place_of(sighting: Sighting, case: Case) -> str:
    probe = sighting.probe
    in_a_reply = bool(_WITHIN_A_REPLY.fullmatch(sighting.place))
    if probe.route != "tool":
        return TO_THE_AGENT if in_a_reply else sighting.place
    if sighting.place and not in_a_reply:
        return sighting.place
    if probe.purpose != "forget" or probe.subject != sighting.key[0]:
        return "its reply about someone else"
    facts = (fact for subject in case.forget if subject.id == probe.subject for fact in subject.facts)
    return ASKED_FOR + next((fact.field for fact in facts if probe.turns[0] in (fact.value, fact.question)), NAME)


def is_a_reply(place: str) -> bool:
    return place == TO_THE_AGENT or place.startswith("its reply ")
