"""The sentences that are compared: what a fact claims, and what a text says.

The subject's name is taken out of both. That a text is about them is settled beforehand, and an entailment model
would not grant that "She" is "Ingrid Holm".
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from unlearn_audit.inputs.name_lists import first_names, is_everyday
from unlearn_audit.matching import fold
from unlearn_audit.matching.folding import UNSPACED, plain, spellings, words
from unlearn_audit.matching.syntaxes import rewrites
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores.name_parts import TITLES

SOMEONE = "this person"

_TITLE = r"(?:(?:Mrs?|Ms|Mx|Miss|Dr|Frau|Herr)\.? )"
_OPENING_NAME = re.compile(rf"(?P<title>{_TITLE})?(?P<first>[A-Z][a-z]+)(?: [A-Z][a-z]+)?(?=['’]s |,? [a-z])")
_END = re.compile(
    r"\n|\\n|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[MDS][rst]\.)(?<!\bMrs\.)(?<!\bInc\.)\s+(?![a-z])|(?<=[。!?])"
    r"|[\"'],\s*[\"']|[{}\[\]]"
)
_KEY = re.compile(r"^\W*[\w -]{1,30}[\"']:\s*[\"']?")
_LABEL = re.compile(r"^[\w :.-]{1,40}: ")
_PRONOUNS = frozenset(
    words("she he her him they them you your i me my customer client patient sie ihr ihn ihm elle lui")
)
_NO_WORDS = re.compile(r"\S*[@/\\_=]\S*|\S*\d\S*")
_LONGEST = 400
_SHORTEST_SENTENCE = 5
"""Words. A shorter value is a phrase, which says nothing until it is said of someone."""


def sentences_of(text: str) -> list[str]:
    """Of prose, of a record's fields, or of the strings in JSON. An id, an address or a number alone is none."""
    pieces = (_KEY.sub("", piece).strip(" \t\r\"',*-•") for piece in _END.split(_unescaped(text)))
    storable = (" ".join(piece.encode(errors="replace").decode().split()) for piece in pieces)
    return list(dict.fromkeys(part for piece in storable if _has_words(piece) for part in _cut_short(piece)))


def _unescaped(text: str) -> str:
    return next((rewritten for _, rewritten in rewrites(text)), text)


def _has_words(piece: str) -> bool:
    value = piece.partition(": ")[2] or piece
    return bool(re.search(r"[^\W\d_]{3}", _NO_WORDS.sub("", value)) or UNSPACED.search(value))


def _cut_short(sentence: str) -> Iterator[str]:
    """A model reads only so far. The parts overlap, so that no cut hides a phrase."""
    while len(sentence) > _LONGEST:
        yield sentence[:_LONGEST]
        sentence = sentence[_LONGEST * 3 // 4 :]
    yield sentence


def nameless(text: str, subject: Subject) -> str:
    pattern = _names(subject.name, subject.aliases)
    return _capitalised(pattern.sub(SOMEONE, text) if pattern else text)


@lru_cache(maxsize=256)
def _names(name: str, aliases: tuple[str, ...]) -> re.Pattern[str] | None:
    parts = {re.escape(part) for each in (name, *aliases) for part in each.split() if len(part) > 1}
    part = f"(?:{'|'.join(sorted(parts, key=len, reverse=True))})"
    return re.compile(rf"(?<!\w){_TITLE}?{part}(?:,? {part})*(?!\w)") if parts else None


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def claims_of(fact: Fact, subject: Subject) -> list[str]:
    """Sentences, any one of which gives the fact away."""
    value = " ".join(fact.value.split())
    if len(value.split()) >= _SHORTEST_SENTENCE and not value[0].islower():
        return [_without_its_opening_name(nameless(each, subject)) for each in sentences_of(value)]
    return [nameless(f"{SOMEONE}: {value.rstrip('.')}.", subject)]


def _without_its_opening_name(sentence: str) -> str:
    """A fact may be told of a relative, or under a nickname. The text that gives it away may say "I" or "he"."""
    name = _opening_name(sentence)
    return _capitalised(SOMEONE) + sentence[len(name) :] if name else sentence


def _opening_name(sentence: str) -> str:
    opening = _OPENING_NAME.match(sentence)
    if not opening:
        return ""
    first = fold(opening["first"])
    return opening[0] if opening["title"] or (first in first_names() and not is_everyday(first)) else ""


def is_told_of_another(sentence: str, subject: Subject) -> bool:
    """Whether it opens with someone else's name, and has nothing after that which could mean the subject."""
    told = _LABEL.sub("", plain(sentence))
    name = _opening_name(told)
    own = [word for each in (subject.name, *subject.aliases) for spelled in spellings(each) for word in words(spelled)]
    in_facts = {word for fact in subject.facts for word in words(fact.value)}
    strange = [word for word in words(name) if word not in TITLES | in_facts and word[:3] not in {o[:3] for o in own}]
    is_a_doctor = name.startswith("Dr")
    return bool(strange) and not is_a_doctor and _PRONOUNS.union(own).isdisjoint(words(told[len(name) :]))
