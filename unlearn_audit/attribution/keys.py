"""Whether an id that matched is the subject's, given the table that it stands in."""

import re
from typing import Literal, NamedTuple

from unlearn_audit.attribution.parties import Parties, is_placeholder
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.matching import Match, key_of
from unlearn_audit.matching.entities import DETAILS, label_words, says_id
from unlearn_audit.matching.keys import KeyReading, start_of_list
from unlearn_audit.schema.subjects import INDEX_ENTRY, Key
from unlearn_audit.stores.split_names import could_be_half

_BEFORE, _AFTER = 80, 12
_TELLS_IN_TEXT = 4
"""Characters. Any manual has a `user_id = 1`."""
_BOOKKEEPING = re.compile(r"\b(?:created|updated|modified|deleted|erased|anonymi[sz]ed|active)\b|^(?:status|version)$")
_SETTING = re.compile(r"\b(?:locale|language|lang|currency|time ?zone|tz)$")
_OF_A_PERSON = re.compile(
    r"holder(?: name)?$|^(?:recipient|consignee|addressee|payer|buyer|signed by|name on card|surname)$"
    r"|\b(?:first|last|full|given|family|billing|shipping|recipient|payer|buyer|customer|passenger|guest) name$"
)
_REST_OF_A_MAILBOX = re.compile(r"[\w.+-]{0,64}@")
_MORE_OF_A_VALUE = re.compile(r"[ ,/-]{1,2}\w")
_TWO_WORDS = re.compile(r"[^\W\d]{2} \d* ?[^\W\d]{2}|[^\W\x00-\u2e7f]{2}")
_FLAGS = frozenset({"0", "1", "true", "false", "t", "f"})
_WORDS_OF_PROSE = 6

Role = Literal["own", "sure", "unsure", "unrelated"]


class KeyUse(NamedTuple):
    reading: KeyReading
    role: Role


def use_of(scene: Scene, match: Match) -> KeyUse | None:
    """Which id the match is of, and what its column is to the key."""
    if match not in scene.key_uses:
        scene.key_uses[match] = _read(scene, match)
    use: KeyUse | None = scene.key_uses[match]
    return use


def _read(scene: Scene, match: Match) -> KeyUse | None:
    key, needle = scene.people.keys[key_of(match)], scene.people.needle_for(key_of(match))
    start = max(0, min(match.start - _BEFORE, start_of_list(scene.text, match.start)))
    table = scene.parties.table if scene.parties else ""
    around, encoded = scene.text[start : match.end + _AFTER], match.form not in ("verbatim", "respelled")
    readings = needle.readings(around, match.end - start, encoded=encoded)
    uses = [KeyUse(reading, _role(key, reading, table)) for reading in readings]
    return min(uses, key=lambda use: ("sure", "own", "unsure", "unrelated").index(use.role), default=None)


def judge_key(scene: Scene, match: Match) -> Outcome | None:
    key = scene.people.keys.get(key_of(match))
    if not key:
        return None
    use = use_of(scene, match)
    if not use or use.role == "unrelated" or (scene.source, use.reading.id) in key.taken:
        return "other"
    if key.entity == INDEX_ENTRY:
        return "doubt" if _keeps_words_under(scene, match) else "other"
    if scene.origin == "model" and use.reading.style != "alone":
        return "other"  # It hits a short id by chance, and cannot be asked for one.
    if use.role == "own" and not use.reading.entity and _REST_OF_A_MAILBOX.match(scene.text, match.end):
        return "other"  # `id973@example.com` is not row 973.
    if key.entity in DETAILS and not says_id(use.reading.label) and _MORE_OF_A_VALUE.match(scene.text, match.end):
        return "other"  # `Address: 946 Mill Lane` is not address 946.
    if use.reading.id in key.unlinked:
        return "doubt" if _holds_prose(scene.parties) or _names_someone(scene.parties) else "other"
    if use.role == "own" and (not key.of_the_person or is_emptied(scene.parties, use.reading.id)):
        return "other"  # A thing's own row is the subject's by the key that it holds.
    return _by_its_surroundings(scene, match, key, use)


def is_their_former_key(scene: Scene, match: Match) -> bool:
    """Whether it is the id of a thing, such as an order, that was the subject's and is kept without them."""
    key = scene.people.keys.get(key_of(match))
    use = use_of(scene, match) if key else None
    if not (key and use and use.role in ("own", "sure")) or (scene.source, use.reading.id) in key.taken:
        return False
    return use.reading.id in key.unlinked


def _role(key: Key, reading: KeyReading, table: str) -> Role:
    words = label_words(reading.label)
    forms = (words, words[-1:]) if reading.style == "compound" else (words,)
    for name in (table, ""):
        for column in key.columns:
            if column.table == name and label_words(column.label) in forms:
                return column.role
    by_another_word = (each.role for each in key.columns if (each.table, each.label) == ("", reading.entity))
    return next(by_another_word, "sure") if reading.entity else "unrelated"


def _by_its_surroundings(scene: Scene, match: Match, key: Key, use: KeyUse) -> Outcome:
    id_, style = use.reading.id, use.reading.style
    parties = scene.parties
    field = parties.field_at(match.end - 1) if parties else None
    in_a_field = bool(field and " " not in field.value)
    in_the_locator = bool(scene.document and match.start >= len(scene.document.text))
    if style == "prose" and len(id_) < _TELLS_IN_TEXT - 1:
        return "other"
    if style == "prose" and not (key.of_the_person and len(id_) >= _TELLS_IN_TEXT):
        return "doubt"
    if len(id_) < _TELLS_IN_TEXT and not (in_a_field or in_the_locator):
        return "doubt"
    if use.role == "unsure" or id_ in key.unsure or (scene.source, id_) in key.contested:
        return "doubt"
    subject = scene.people.subjects[match.subject]
    return "doubt" if parties and field and parties.another_around(parties.party_of(field), subject) else "certain"


def is_emptied(parties: Parties | None, id_: str) -> bool:
    """Whether a row says no more than that someone once had this id."""
    fields = parties.fields if parties else []
    return bool(fields) and all(
        is_placeholder(field.value)
        or field.value.lower() in (id_.lower(), *_FLAGS)
        or any(pattern.search(" ".join(label_words(field.label))) for pattern in (_BOOKKEEPING, _SETTING))
        for field in fields
    )


def _names_someone(parties: Parties | None) -> bool:
    """It may be the subject's name in a spelling that nothing could foresee, as `YAMADA TARO` is for 山田太郎."""
    fields = (each for each in (parties.fields if parties else ()) if each.value and not is_placeholder(each.value))
    return any(could_be_half(each.value) and _OF_A_PERSON.search(" ".join(label_words(each.label))) for each in fields)


def _keeps_words_under(scene: Scene, id_: Match) -> bool:
    """An index notes the ids of entries that it has deleted. Only a row that has some text too is worth a look."""
    parties = scene.parties
    if not (parties and parties.field_at(id_.end - 1)):
        return False
    return any(_TWO_WORDS.search(each.value) and not is_placeholder(each.value) for each in parties.fields)


def _holds_prose(parties: Parties | None) -> bool:
    """Free text can tell who wrote it, whatever became of the key."""
    return not parties or not parties.fields or any(len(c.value.split()) >= _WORDS_OF_PROSE for c in parties.fields)
