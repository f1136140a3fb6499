"""Turns a name or a fact into what is searched for."""

from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from unlearn_audit.matching.addresses import Address, street_alone
from unlearn_audit.matching.dates import DateDigits, Day, days_meaning, mentions
from unlearn_audit.matching.emails import Email
from unlearn_audit.matching.folding import skeleton, spellings, words
from unlearn_audit.matching.guessing import is_guessable
from unlearn_audit.matching.hashes import Hashes, may_be_hashed
from unlearn_audit.matching.keys import needles_of
from unlearn_audit.matching.kinds import as_searched, given_away
from unlearn_audit.matching.needles import Needle, Phrase, Verbatim, text_wordings
from unlearn_audit.matching.numerals import Amount, Code
from unlearn_audit.matching.phones import Phone, phone_parts
from unlearn_audit.matching.prose import WHOLE_RUN, Answer, Passage
from unlearn_audit.matching.views import MAX_LAYERS, views
from unlearn_audit.schema.subjects import Fact, Key, Subject


@dataclass(eq=False, slots=True)
class Target:
    """One value. It is checked once, however many subjects share it."""

    kind: str
    value: str
    needles: list[Needle]
    guessable: bool
    days: list[Day] = field(default_factory=list)
    owners: list[tuple[Subject, str]] = field(default_factory=list)
    """Each subject who has this value, with its field."""


def _last_four(key: str) -> list[Needle]:
    return [Code([key[-4:]], partial=True)] if len(key) >= 7 and key[-4:].isdigit() else []


def _needles(kind: str, value: str, given: str, distinctive: bool) -> list[Needle]:
    match kind:
        case "email":
            local = value.rpartition("@")[0]
            return [Email(value), Phrase([words(local)] if len(local) >= 4 else [], partial=True)]
        case "phone":
            return [Phone(value), *_last_four(phone_parts(value)[1])]
        case "date":
            return [DateDigits(date.fromisoformat(value))]
        case "address":
            return [Address(value), street_alone(value)]
        case "number":
            return [Amount(value)]
        case "identifier":
            return [Code(spellings(value), distinctive=distinctive), *_last_four(skeleton(value))]
        case "qa":
            return [Answer(spelling, given) for spelling in spellings(value)]
    needles: list[Needle] = [Phrase(text_wordings(value), distinctive=distinctive)]
    length = len(words(value))
    if length > WHOLE_RUN:
        needles = [Passage(spelling) for spelling in spellings(value)]
    return [*needles, Passage(value, partial=True)] if length >= 5 else needles


def _shows_in(target: Target, text: str, layers: int = MAX_LAYERS) -> bool:
    for view in views(text, layers=layers):
        if target.days and any(day[0] and day in target.days for _, _, day in mentions(view.lower)):
            return True
        for needle in target.needles:
            for key in needle.keys:
                start = -1
                while (start := view.skeleton.find(key, start + 1)) >= 0:
                    if (hit := needle.check(view, start, start + len(key))) and not hit.partial:
                        return True
    return False


def target_for(fact: Fact, subject: Subject) -> Target | None:
    """None if nothing is left to match."""
    kind, value = as_searched(fact, subject.name)
    if not skeleton(value):
        return None
    guessable = is_guessable(fact, subject)
    days = days_meaning(date.fromisoformat(value)) if kind == "date" else []
    target = Target(kind, value, _needles(kind, value, given_away(fact, subject.name), not guessable), guessable, days)
    if not _shows_in(target, fact.value, layers=0):
        target.needles.append(Verbatim(fact.value))
    return None if fact.kind == "qa" and _shows_in(target, fact.question or "") else target


def hashed_target(fact: Fact, plain: Target | None) -> Target | None:
    """Apart from the value itself, since a hash has no near misses and no pieces."""
    if not plain or plain.guessable or not may_be_hashed(fact):
        return None
    return Target("hash", plain.value, [Hashes(fact)], guessable=False)


def target_for_key(key: Key) -> Target:
    return Target("key", key.as_fact().value, [*needles_of(key)], guessable=False)


@lru_cache(maxsize=8192)  # asked again for each family of probes
def unmatchable(fact: Fact, subject: Subject) -> bool:
    """Whether no text could ever show this fact: it is only punctuation, a bare yes or no, or given by its question."""
    return target_for(fact, subject) is None


def can_be_asked(fact: Fact, subject: Subject) -> bool:
    """A value that may be a bystander's is sought, and is never sent anywhere."""
    return fact.learned != "unsure" and not unmatchable(fact, subject)
