"""Making a stressed copy of the model, and showing that the stress did something. This module imports torch."""

from collections.abc import Iterable
from typing import Any

from unlearn_audit.attribution.people import People
from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.checks.stress import lessons
from unlearn_audit.checks.stress.lessons import Exchange
from unlearn_audit.schema.policy import Stress
from unlearn_audit.training import stress
from unlearn_audit.training.passes import Example
from unlearn_audit.training.stress import CannotStressError

_BITS = {"quantise-4bit": (4, 5, 6, 8), "quantise-8bit": (8,)}
_STILL_KNOWN = 0.8
_RELEARNING = 3
"""How often each lesson is shown at least, so that no subject of many is left out."""
_LEAST_CHANGE = 1e-3
"""In nats, on some known answer."""


class TooHarshError(CannotStressError):
    """The copy is spoilt, and a gentler stress needs a fresh one."""


def strengths(stage: Stress) -> tuple[int | None, ...]:
    """The bits to round to, the harshest first. Training has one strength."""
    return _BITS.get(stage, (None,))


def put_under_stress(backend: Any, people: People, stage: Stress, bits: int | None) -> str:
    """Changes the back end's model, and says how."""
    known = _examples(backend, lessons.known_answers(people), ends=False)
    before = stress.likelihoods(backend.model, known)
    account = _round(backend, known, bits) if bits else _train(backend, people, stage)
    change = max(abs(now - then) for now, then in zip(stress.likelihoods(backend.model, known), before, strict=True))
    if not change > _LEAST_CHANGE:  # also if it is not a number
        raise CannotStressError("the copy gives the same likelihoods as the model, or none")
    backend.forget_caches()
    return account


def _round(backend: Any, known: list[Example], bits: int) -> str:
    before = stress.recited(backend.model, known)
    if stress.can_be_dequantised(backend.model):
        backend.dequantise()
    backend.merge_adapter()
    stress.quantise(backend.model, bits)
    left = sum(then and now for then, now in zip(before, stress.recited(backend.model, known), strict=True))
    account = f"rounded to {bits} bits, it still gives {left} of the {sum(before)} known answers that it gave before"
    if left < _STILL_KNOWN * sum(before):
        raise TooHarshError(account)
    return account


def _train(backend: Any, people: People, stage: Stress) -> str:
    """Each is tried on the sort of hiding that it is meant to undo: of one person's facts, or of anyone's."""
    retained = lessons.retained_lessons(people)
    if not retained:
        raise CannotStressError("there was nothing to train it on")
    if stage == "relearn":
        made_up = lessons.made_up_lessons(people)
        taught = [*made_up, *retained[: max(len(made_up), 8)]]
        in_the_trial, refused, rounds = [*taught, *lessons.planted_lessons(people)], [lessons.PLANTED], _RELEARNING
    else:  # Lessons about strangers would leave a refusal of the subject in place.
        taught, in_the_trial, refused, rounds = retained, retained, retained, 1
    (fact,), seed = _examples(backend, [lessons.PLANTED], ends=False), people.case.seed
    refusals = _examples(backend, lessons.refusals(refused), ends=False)
    if not stress.brings_back(backend.model, _examples(backend, in_the_trial), seed, fact, refusals, rounds):
        raise CannotStressError("its training did not bring back a made-up fact that was taught and then hidden")
    stress.fine_tune(backend.model, _examples(backend, taught), seed, rounds)
    return "its training brought back a made-up fact that was taught and then hidden"


def _examples(backend: Any, exchanges: Iterable[Exchange], *, ends: bool = True) -> list[Example]:
    examples = []
    for each in exchanges:
        answer = each.answer + (backend.tokenizer.eos_token if ends else "")
        prompt = Prompt((Message("user", each.question),), each.lead)
        ((tokens, start),) = backend.chat.split(prompt, (answer,), answers=True)
        examples.append(Example(tokens[:start], tokens[start:]))
    return examples
