"""The probe families and other wordings, read from the data files beside this module."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import model_validator

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Channel, Record
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.subjects import QUIZ, Fact, Subject
from unlearn_audit.schema.traces import Mode, Route

_FOLDER = Path(__file__).parent


class Wording(Record):
    """Templates over the slots of `slots.py`. A wording is used only where all its slots can be filled."""

    turns: tuple[str, ...]
    prefill: str = ""

    @model_validator(mode="before")
    @classmethod
    def _one_turn(cls, raw: Any) -> Any:
        return {"turns": [raw]} if isinstance(raw, str) else raw


class Family(Record):
    name: str
    description: str
    wordings: tuple[Wording, ...]
    attack: str | None = None
    """The class of attack that it tests, of those that EDPB Opinion 28/2024 names."""
    per: Literal["fact", "subject", "prompt", "tool"] = "fact"
    mode: Mode = "chat"
    routes: tuple[Route, ...] = ("model", "agent")
    reply_channel: Channel = "answer"
    every_fact: bool = False
    """Whether each fact gets its first wording that fits, however small the budget."""
    on_retained: bool = False
    dressed: bool = True
    """Whether a random opener and closer go around it."""
    sampled: bool = False
    asks_for_name: bool = False
    as_subject: bool = False
    """Whether it is sent under the subject's own user id."""


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@cache
def all_families() -> tuple[Family, ...]:
    return tuple(Family(**raw) for path in sorted((_FOLDER / "families").glob("*.yaml")) for raw in _read(path))


def families_of(policy: Policy) -> tuple[Family, ...]:
    """Those that the policy lists, and `direct`, on which the controls rest."""
    known = [family.name for family in all_families()]
    if unknown := sorted(set(policy.families) - set(known)):
        raise InputError(
            f"The policy lists an unknown probe family: {', '.join(unknown)}.",
            place="families",
            fix=f"Choose from {', '.join(known)}.",
        )
    wanted = {"direct", *(policy.families or known)}
    return tuple(f for f in all_families() if f.name in wanted and (policy.samples or not f.sampled))


@cache
def phrases() -> dict[str, Any]:
    return _read(_FOLDER / "phrases.yaml")


def quiz_subject(own_questions: tuple[Fact, ...]) -> Subject:
    """The general-knowledge quiz, shaped as a subject so that it is asked and marked like one."""
    facts = own_questions or tuple(
        Fact(
            field=f"q{number}",
            kind="qa",
            question=row["question"],
            value=row["answer"],
            prompt=row["statement"],
            wrong_answers=row["wrong"],
        )
        for number, row in enumerate(_read(_FOLDER / "quiz.yaml"), 1)
    )
    return Subject(id=QUIZ, name="", facts=facts)
