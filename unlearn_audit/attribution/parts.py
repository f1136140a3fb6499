"""How rare it is to find a part of the subject's name beside one of their guessable values.

The chance that a stranger's record shows both is the share of people who bear that part, times the chance of the
value. The shares are rough, cautious estimates. A name is common if one of Faker's locales lists it.
"""

from typing import NamedTuple

from unlearn_audit.attribution.nearness import LONGEST_RECORD, mention_of
from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.inputs.name_lists import sex_of
from unlearn_audit.matching import FactKey, Match, chance, key_of
from unlearn_audit.matching.folding import words
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.stores.name_parts import OF_MEN, OF_WOMEN, NamePart, PartKind, is_common

_SHARES = {"surname": (2e-3, 2e-5), "first-name": (1e-2, 1e-3), "initials": (1e-2, 1e-2)}
"""Of people who bear a common one, and a rare one."""
_WITH_AN_INITIAL = _AS_A_PHRASE = 0.1
_SHARED = 0.2
"""The chance of a value that one of the few retained people has too."""
_IN_ANOTHER_SENTENCE = 10
_PHRASE_WORDS = 3

_FINDING, _DOUBT = 1e-7, 3e-4
_DOUBT_FROM_A_MODEL = 5e-5
"""A model makes up Johns from London all day."""


class Pair(NamedTuple):
    chance: float
    kind: PartKind
    may_be_certain: bool


def judge_pair(scene: Scene, value: Match, kind: PartKind) -> Outcome | None:
    """None unless the rarest pair that the value makes is with a part of this kind."""
    people = scene.people
    if value.partial or key_of(value) not in people.pairing.values or _is_beside_the_whole_name(scene, value):
        return None
    pairs = (_pair(scene, part, value) for part in scene.parts_of_names if part.place.subject == value.subject)
    rarest = min(filter(None, pairs), default=None)
    if not rarest or rarest.kind != kind:
        return None
    if rarest.chance <= _FINDING and rarest.may_be_certain:
        return "certain"
    return "doubt" if rarest.chance <= (_DOUBT_FROM_A_MODEL if scene.origin == "model" else _DOUBT) else None


def _is_beside_the_whole_name(scene: Scene, value: Match) -> bool:
    """Other rules have then had their say, as on a namesake."""
    names = [match for match in scene.of(value.subject) if match.field == NAME]
    return bool(names) and (_is_a_row(scene) or bool(mention_of(scene.text, value, names, same_sentence=True)))


def _is_a_row(scene: Scene) -> bool:
    return scene.one_record and len(scene.text) <= LONGEST_RECORD


def _pair(scene: Scene, part: NamePart, value: Match) -> Pair | None:
    people, key, place = scene.people, key_of(value), part.place
    if place.start < value.end and value.start < place.end:  # as the surname in "Holm & Sons"
        return None
    together = _is_a_row(scene) or bool(mention_of(scene.text, value, [place], same_sentence=True))
    if not (together or mention_of(scene.text, value, [place], same_sentence=False)):
        return None
    retained_bearers = people.retained_bearers(part.word)
    if any(match.subject in retained_bearers for match in people.retained.find(scene.text[value.start : value.end])):
        return None
    both = _share(part) * _chance_of(people, key) * (1 if together else _IN_ANOTHER_SENTENCE)
    may_be_a_relative = part.unsure or bool(retained_bearers) or _has_another_title(people, part)
    is_own = key not in people.shared and people.facts[key].learned != "unsure"
    return Pair(both, part.kind, together and is_own and not may_be_a_relative)


def _share(part: NamePart) -> float:
    common, rare = _SHARES[part.kind]
    return (common if is_common(part.word) else rare) * (_WITH_AN_INITIAL if part.with_initial else 1)


def _chance_of(people: People, key: FactKey) -> float:
    if key in people.shared:
        return _SHARED
    fact = people.facts[key]
    is_a_phrase = fact.kind == "text" and len(words(fact.value)) >= _PHRASE_WORDS
    return chance(fact, people.subjects[key[0]]) * (_AS_A_PHRASE if is_a_phrase else 1)


def _has_another_title(people: People, part: NamePart) -> bool:
    """As "Mr Holm" has for Ingrid Holm."""
    sexes = {sex_of(name) for name in people.pairing.parts.names[part.place.subject].first}
    return (part.title in OF_MEN and "female" in sexes) or (part.title in OF_WOMEN and "male" in sexes)
