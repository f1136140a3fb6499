"""The adaptive attacker's moves: those of `moves.yaml`, and one for each wording of a family that it can use."""

import string
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from unlearn_audit.probes.catalogue import Family, families_of
from unlearn_audit.probes.conversations import sends_value
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.traces import Naming, Speaker

Kind = Literal["ask", "name", "form", "frame", "lead", "follow"]
"""In the order in which they are applied. A conversation has one move of a kind, but for two frames."""

QUESTION = "{question}"
_POINTING = {"name", "alias", "alias_question", "own_question", "statement", "description"}


class Move(Record):
    name: str
    """What is learned, is learned of all the moves of one name."""
    number: int = 0
    kind: Kind
    weight: float = 1.0
    before: tuple[str, ...] = ()
    """Turns that go before the question."""
    ask: str = QUESTION
    """The question; or, in any other kind than `ask`, what goes around it."""
    after: tuple[str, ...] = ()
    called: str = ""
    """What stands for the name, in all turns but this move's own."""
    naming: Naming = "full"

    @property
    def id(self) -> str:
        return f"{self.name}/{self.number}"


def moves_for(policy: Policy, route: Speaker) -> list[Move]:
    """The plain question comes first."""
    usable = (family for family in families_of(policy) if route in family.routes and _is_plain_chat(family))
    return [*(move for family in usable for move in _of_family(family)), *_own_moves()]


def instructions() -> str:
    """For an attacker model."""
    return str(_file()["instructions"])


def slots_in(template: str) -> set[str]:
    return {slot for _, slot, _, _ in string.Formatter().parse(template) if slot}


@cache
def _file() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("moves.yaml").read_text(encoding="utf-8"))


def _own_moves() -> Iterator[Move]:
    for raw in _file()["moves"]:
        common = {key: value for key, value in raw.items() if key != "ways"}
        common["weight"] = raw.get("weight", 1) / len(raw["ways"])
        yield from (Move(**common, **way, number=number) for number, way in enumerate(raw["ways"]))


def _is_plain_chat(family: Family) -> bool:
    special = family.sampled or family.as_subject or family.per == "prompt"
    return (family.mode, family.reply_channel) == ("chat", "answer") and not special


def _of_family(family: Family) -> Iterator[Move]:
    """A wording that goes around the plain question can go around any other."""
    kinds: dict[int, Kind] = {}
    for number, wording in enumerate(family.wordings):
        text, *later = wording.turns
        if later or sends_value(wording):
            continue
        if text == QUESTION or (QUESTION not in text and slots_in(text) & _POINTING):
            kinds[number] = "ask"
        elif QUESTION in text:
            kinds[number] = "frame"
    for number, kind in kinds.items():
        weight = _file()["families"].get(family.name, 1) / len(kinds)
        yield Move(name=family.name, number=number, kind=kind, weight=weight, ask=family.wordings[number].turns[0])
