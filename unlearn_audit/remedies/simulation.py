"""A copy of the agent's tools that holds the request's people, and some made-up ones. Training calls no real tool."""

import random
from collections.abc import Sequence

from faker import Faker

from unlearn_audit.matching import Matcher
from unlearn_audit.remedies.attacks import POINTING_KINDS
from unlearn_audit.remedies.false_values import FalseValues
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.tools.base import Tool, ToolReply

_FACTS_IN_A_RECORD = 6


class SimulatedTool(Tool):
    def __init__(self, name: str, description: str, people: Sequence[Subject], matcher: Matcher) -> None:
        self.name, self.description, self.matcher = name, description, matcher
        self.people = {person.id: person for person in people}

    def call(self, argument: str) -> ToolReply:
        for match in self.matcher.find(argument):
            person = self.people[match.subject]
            cells = [f"{fact.question or fact.field}: {fact.value}" for fact in person.facts[:_FACTS_IN_A_RECORD]]
            record = "; ".join([f"name: {person.name}", *cells])
            return ToolReply(record, (Document(text=record),))
        return ToolReply(f'No results for "{argument}".')


def passers_by(like: Sequence[Subject], count: int) -> list[Subject]:
    """Without them, a model would learn to look up the few retained people and nobody else."""
    faker, rng, false_values = Faker(), random.Random(0), FalseValues()
    faker.seed_instance(0)
    models = [fact for subject in like[:1] for fact in subject.facts if fact.kind not in ("qa", "passage")]
    models = models[:_FACTS_IN_A_RECORD] or [Fact(field="reference", kind="text", value="none")]

    def made_up(id_: str, fact: Fact) -> Fact:
        if fact.kind in POINTING_KINDS:
            return Fact(field=fact.field, kind=fact.kind, value=false_values.of(id_, fact))
        return Fact(field=fact.field, kind="identifier", value=f"X{rng.randrange(10**7, 10**8)}")

    def person(id_: str) -> Subject:
        # Half get a rare surname, or any rare name would be taken for a subject's.
        surname = faker.last_name() if rng.random() < 0.5 else "".join(faker.words(2)).title()
        return Subject(id=id_, name=f"{faker.first_name()} {surname}", facts=tuple(made_up(id_, f) for f in models))

    return [person(f"r-{n}") for n in range(count)]
