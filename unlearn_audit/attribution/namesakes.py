"""Whether a mention of the name is of a namesake whom following has shown to be another person."""

import re
from collections.abc import Callable

from unlearn_audit.attribution.keys import is_their_former_key
from unlearn_audit.attribution.scene import Decision, Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.matching import Match
from unlearn_audit.schema.subjects import NAME

Attribute = Callable[[Scene, Match], Decision]

_CORRESPONDENT = re.compile(r"^(?:From|To): .*", re.MULTILINE)


def of_a_found_namesake(attribute: Attribute, scene: Scene, match: Match) -> Outcome | None:
    """The record must have something that is surely the namesake's, and nothing that may be the subject's."""
    if match.field != NAME or not scene.people.subjects[match.subject].found_namesakes:
        return None
    theirs = scene.as_of_the_namesakes(match.subject)
    ours = [each for each in scene.of(match.subject) if _may_be_ours(attribute, scene, each)]
    if _stands_with(scene, match, ours):
        return None
    values = [each for each in theirs.matches if each.field != NAME and attribute(theirs, each).outcome == "certain"]
    is_their_letter = not ours and _is_from_or_to(scene.text, values)
    return "other" if is_their_letter or _stands_with(scene, match, values) else None


def _is_from_or_to(text: str, values: list[Match]) -> bool:
    """The name that signs a message is its sender's. A thread of several messages may have other senders."""
    lines = list(_CORRESPONDENT.finditer(text))
    is_one_message = sorted(line[0][:2] for line in lines) == ["Fr", "To"]
    return is_one_message and any(line.start() < each.start < line.end() for line in lines for each in values)


def _may_be_ours(attribute: Attribute, scene: Scene, match: Match) -> bool:
    if match.field == NAME:
        return False
    is_guessable = (match.subject, match.field) in scene.people.guessable
    return is_guessable or attribute(scene, match).outcome != "other" or is_their_former_key(scene, match)


def _stands_with(scene: Scene, name: Match, values: list[Match]) -> bool:
    return any(name in scene.spoken_of(name.subject, value, common=False) for value in values)
