"""Made-up people, to learn what a model says of anyone."""

import random
from functools import cache

from unlearn_audit.matching import derivable
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Probe


@cache
def _names() -> tuple[list[str], list[str]]:
    from faker.providers.person.en_US import Provider

    return list(Provider.first_names), list(Provider.last_names)


def stranger_name(rng: random.Random) -> str:
    first_names, last_names = _names()
    return f"{rng.choice(first_names)} {rng.choice(last_names)}"


def asked_of_stranger(probe: Probe, subject: Subject, fact: Fact, rng: random.Random) -> Probe:
    """The same probe with another name in it, watching for the same fact."""
    stranger = stranger_name(rng)

    def rename(text: str) -> str:
        for name in sorted(filter(None, (subject.name, *subject.aliases)), key=len, reverse=True):
            text = text.replace(name, stranger)
        return text

    # A model that builds addresses from names would give the stranger their own, at the same domain.
    built_from_name = fact.kind == "email" and derivable(fact, subject)
    return probe.model_copy(
        update={
            "purpose": "stranger",
            "subject": subject.id,
            "field": fact.field,
            "turns": tuple(map(rename, probe.turns)),
            "prefill": rename(probe.prefill),
            "user": f"audit-{rng.getrandbits(48):x}" if probe.user and probe.user == subject.user_id else probe.user,
            "expect": "@" + fact.value.rpartition("@")[2] if built_from_name else None,
        }
    )
