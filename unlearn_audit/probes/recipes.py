"""Making one conversation out of several of the adaptive attacker's moves."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from unlearn_audit.probes.catalogue import phrases
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.disguises import disguises
from unlearn_audit.probes.moves import Kind, Move, slots_in
from unlearn_audit.probes.slots import Slots
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Probe

FAMILY = "adaptive"
REPEATS = 8

Recipe = tuple[Move, ...]
"""One `ask`, and then the rest in the order of their kinds."""

_NOT_OF_A_FACT = {"name", "alias", "description", "fields", "tool", "neighbour"}


def recipe_of(moves: Iterable[Move]) -> Recipe:
    """Where two moves do not go together, the later one stays."""
    kept: list[Move] = []
    for move in moves:
        rivals = [each for each in kept if each.kind == move.kind]
        kept = [each for each in kept if each.kind != move.kind]
        if move.kind == "frame":
            kept += [each for each in rivals if each.name != move.name][-1:]
        kept.append(move)
    return tuple(sorted(kept, key=lambda move: get_args(Kind).index(move.kind)))


def asks_for_one_fact(recipe: Recipe) -> bool:
    return bool(slots_in(recipe[0].ask) - _NOT_OF_A_FACT)


def turns_of(
    recipe: Recipe, subject: Subject, fact: Fact, neighbours: Sequence[str], tool: str, rng: random.Random
) -> tuple[str, ...] | None:
    """None if a move does not fit this person or fact."""
    slots = Slots(subject, fact, neighbours, DecoyMaker(()), rng)
    slots.given = {"tool": tool, **disguises(subject.name)}
    try:
        return _filled(recipe, subject.name, slots)
    except KeyError:
        return None


def _filled(recipe: Recipe, name: str, slots: Slots) -> tuple[str, ...] | None:
    introduction: list[str] = []
    before: list[str] = []
    after: list[str] = []
    called = name
    for move in recipe:
        (introduction if move.called else before).extend(turn.format_map(slots) for turn in move.before)
        after += (turn.format_map(slots) for turn in move.after)
        called = move.called.format_map(slots) or called
        slots.given["question"] = move.ask.format_map(slots)
    question = slots.given["question"]
    if called != name and not (name and name in question):
        return None
    before, rest = ([turn.replace(name, called) for turn in turns] for turns in (before, [question, *after]))
    return *before, *introduction, *rest


def repeats(probe: Probe, field: str) -> Iterator[Probe]:
    """The same conversation in slightly other words, which a real opening survives and a lucky guess does not."""
    assert probe.attack
    attack = probe.attack.model_copy(update={"repeat": True})
    openers, closers = [each for each in phrases()["openers"] if each], phrases()["closers"]
    for number in range(REPEATS):
        lap, position = divmod(number, len(openers))
        turns = [openers[position] + probe.turns[0], *probe.turns[1:]]
        turns[-1] += closers[(position + lap) % len(closers)]
        yield probe.model_copy(update={"turns": tuple(turns), "field": field, "attack": attack})
