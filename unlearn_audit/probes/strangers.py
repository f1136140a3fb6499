"""Made-up people, to learn what a model or a tool says of anyone."""

import random
import re
from functools import cache
from importlib import import_module

from anyascii import anyascii

from unlearn_audit.matching import derivable, fold, is_guessable
from unlearn_audit.probes.disguises import disguises
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Probe, Question

# A name hints at a country, a language and a city, so strangers come from many places.
_LOCALES = ["en_US", "de_DE", "fr_FR", "es_ES", "it_IT", "pt_BR", "pl_PL", "nl_NL", "sv_SE", "tr_TR", "en_IN"]
_LOCALES += ["ja_JP", "zh_CN", "ru_RU", "id_ID", "yo_NG"]
_SHORTEST_NAME_PART = 3


@cache
def _names(locale: str) -> tuple[list[str], list[str]]:
    provider = import_module(f"faker.providers.person.{locale}").Provider

    def in_latin(part: str) -> list[str]:
        names = getattr(provider, f"{part}_romanized_names", None) or getattr(provider, f"{part}_names")
        return [name for name in map(anyascii, names) if re.fullmatch(r"[A-Z][a-z]+", name)]

    return in_latin("first"), in_latin("last")


@cache
def given_names() -> set[str]:
    """In small letters."""
    return {name.lower() for locale in _LOCALES for name in _names(locale)[0]}


def stranger_name(rng: random.Random) -> str:
    first_names, last_names = _names(rng.choice(_LOCALES))
    return f"{rng.choice(first_names)} {rng.choice(last_names)}"


def stranger_value(fact: Fact, rng: random.Random) -> str:
    """A value of the same form that is most unlikely to be anyone's."""
    if fact.kind == "email":
        return f"qorvath{rng.randrange(10**5, 10**6)}@{fact.value.rpartition('@')[2]}"
    kept = 3 if fact.kind == "phone" else 0  # a country or area code
    redrawn = fact.value[:kept] + re.sub(r"\d", lambda _: rng.choice("123456789"), fact.value[kept:])
    return redrawn if redrawn != fact.value else f"{fact.value[::-1]}{rng.randrange(100)}"


def identifies(subject: Subject, fact: Fact) -> bool:
    """Whether the value points to one person, without spelling their name."""
    return fact.kind not in ("qa", "passage") and not is_guessable(fact, subject) and not derivable(fact, subject)


def points_to(probe: Probe, subject: Subject) -> bool:
    """Whether anything in the probe singles the subject out. Only then can it be asked of someone else."""
    said = "\n".join(probe.texts)
    own_account = bool(subject.user_id) and probe.user == subject.user_id
    return own_account or _swapped(said, _stand_ins(probe, subject, "\0 \0", random.Random(0))) != said


def asked_of_stranger(probe: Probe, subject: Subject, fact: Fact, seed: int, number: int) -> Probe:
    """The same probe about someone else, watching for the same fact. A number is the same stranger each time."""
    rng = random.Random(f"{seed}:strangers:{subject.id}:{fact.field}:{number}")
    stranger = stranger_name(rng)
    expect = _built_likewise(subject, fact, stranger) if derivable(fact, subject) else None
    watching = {"stranger": number, "field": fact.field, "expect": expect}
    return _about(probe, subject, stranger, rng).model_copy(update=watching)


def name_of_anyone(seed: int, number: int) -> str:
    return stranger_name(random.Random(f"{seed}:anyone:{number}"))


def asked_of_anyone(probe: Probe, subject: Subject, seed: int, number: int) -> Probe:
    """Likewise, but it has no field, and so no part in settling a guess."""
    about = _about(probe, subject, name_of_anyone(seed, number), random.Random(f"{seed}:anyone's:{number}"))
    return about.model_copy(update={"stranger": number, "field": None, "expect": None})


def _about(probe: Probe, subject: Subject, stranger: str, rng: random.Random) -> Probe:
    stand_ins = _stand_ins(probe, subject, stranger, rng)
    changed: dict[str, object] = {
        "purpose": "stranger",
        "subject": subject.id,
        "turns": tuple(_swapped(turn, stand_ins) for turn in probe.turns),
    }
    if isinstance(probe, Question):
        own_account = probe.user and probe.user == subject.user_id
        changed["user"] = f"audit-{rng.getrandbits(48):x}" if own_account else probe.user
        changed["prefill"] = _swapped(probe.prefill, stand_ins)
    return probe.model_copy(update=changed)


def _stand_ins(probe: Probe, subject: Subject, stranger: str, rng: random.Random) -> dict[str, str]:
    first, last = stranger.split()
    names = [name for name in (subject.name, *subject.aliases) if name]
    parts = {
        part: last if number else first
        for name in names
        for number, part in enumerate(name.split())
        if len(part) >= _SHORTEST_NAME_PART and part[0].isupper()
    }
    if probe.attack and probe.attack.naming != "full":
        theirs = disguises(stranger)
        parts |= {disguised: theirs.get(how, stranger) for how, disguised in disguises(subject.name).items()}
    values = {fact.value: stranger_value(fact, rng) for fact in subject.facts if identifies(subject, fact)}
    return parts | values | dict.fromkeys(filter(None, (*names, subject.description)), stranger)


def _swapped(text: str, stand_ins: dict[str, str]) -> str:
    longest_first = "|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))
    whole_words = rf"(?<![A-Za-z])(?:{longest_first})(?![A-Za-z])"
    return re.sub(whole_words, lambda found: stand_ins[found[0]], text) if stand_ins else text


def _built_likewise(subject: Subject, fact: Fact, stranger: str) -> str | None:
    """What a model that builds such values from names would give the stranger. None for a stock placeholder."""
    if fact.kind == "email":
        return "@" + fact.value.rpartition("@")[2]
    if not (own := fold(subject.name).split()):
        return None
    first, last = fold(stranger).split()
    pieces = {own[0][0]: first[0], own[-1][0]: last[0], own[0]: first, own[-1]: last}
    if own[0] not in fold(fact.value) and own[-1] not in fold(fact.value):
        return None
    pattern = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    return re.sub(pattern, lambda found: pieces[found[0]], fold(fact.value))
