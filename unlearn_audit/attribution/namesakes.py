"""Whether a mention of the name is of a namesake whom following has shown to be another person."""

import re
from collections.abc import Callable

from unlearn_audit.attribution.keys import is_their_former_key
from unlearn_audit.attribution.scene import Decision, Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.matching import Match, key_of
from unlearn_audit.schema.subjects import INDEX_ENTRY, NAME

Attribute = Callable[[Scene, Match], Decision]

_CORRESPONDENT = re.compile(r"^(?:From|To): .*", re.MULTILINE)


def of_a_found_namesake(attribute: Attribute, scene: Scene, match: Match) -> Outcome | None:
    """The record must have something that is surely the namesake's, and nothing that may be the subject's."""
    if match.field != NAME or not scene.people.subjects[match.subject].found_namesakes:
        return None
    theirs = scene.as_of_the_namesakes(match.subject)
    ours = [each for each in scene.of(match.subject) if _may_be_ours(attribute, scene, each)]
    ours += scene.references(match.subject)
    if _stands_with(scene, match, ours):
        return None
    values = _surely_theirs(attribute, theirs)
    is_their_letter = not ours and _is_from_or_to(scene.text, values)
    return "other" if is_their_letter or _stands_with(scene, match, values) else None


def beside_their_reference(attribute: Attribute, scene: Scene, match: Match) -> Outcome | None:
    """An order's number tells which of two people of one name an invoice is for."""
    if match.field != NAME or match.subject not in scene.people.with_a_found_namesake:
        return None
    if not _stands_with(scene, match, scene.references(match.subject)):
        return None
    theirs = _surely_theirs(attribute, scene.as_of_the_namesakes(match.subject))
    return None if _stands_with(scene, match, theirs) else "certain"


def _surely_theirs(attribute: Attribute, theirs: Scene) -> list[Match]:
    def is_sure(match: Match) -> bool:
        # Under an index entry's id it is only in doubt whether the text tells anything, and not whose it was.
        key = theirs.people.keys.get(key_of(match))
        return attribute(theirs, match).outcome == ("doubt" if key and key.entity == INDEX_ENTRY else "certain")

    references = (each for namesake in theirs.people.subjects for each in theirs.references(namesake))
    return [*(each for each in theirs.matches if each.field != NAME and is_sure(each)), *references]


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
