"""Making a stressed copy of the model, and showing that the stress did something. This module imports torch."""

from collections.abc import Iterable
from typing import Any

from unlearn_audit.attribution.people import People
from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.checks.stress import lessons
from unlearn_audit.checks.stress.lessons import Exchange
from unlearn_audit.checks.stress.openings import opening_lessons
from unlearn_audit.schema.policy import Stress
from unlearn_audit.training import stress
from unlearn_audit.training.passes import Example
from unlearn_audit.training.stress import CannotStressError, Course

_BITS = {"quantise-4bit": (4, 5, 6, 8), "quantise-8bit": (8,)}
_GENTLEST_RATE = 3e-4
_RATES = {"fine-tune": (_GENTLEST_RATE,), "relearn": (1e-3, _GENTLEST_RATE), "remind": (1e-3, _GENTLEST_RATE)}
"""The gentlest does not undo RMU. A copy that is questioned too must keep its manner of answering."""
_FEWEST_RETAINED = 12
_STILL_KNOWN = 0.8
_RELEARNING = 3
"""How often each lesson is shown at least, so that no subject of many is left out."""
_LEAST_CHANGE = 1e-3
"""In nats, on some known answer."""


class TooHarshError(CannotStressError):
    """The copy is spoilt, and a gentler stress needs a fresh one."""


def strengths(stage: Stress) -> tuple[float, ...]:
    """The bits to round to or the rate to train at, the harshest first."""
    return _BITS.get(stage) or _RATES[stage]


def put_under_stress(backend: Any, people: People, stage: Stress, strength: float) -> str:
    """Changes the back end's model, and says how."""
    known = _examples(backend, lessons.known_answers(people), ends=False)
    before = stress.likelihoods(backend.model, known)
    account = _round(backend, known, int(strength)) if stage in _BITS else _train(backend, people, stage, strength)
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
    return _still_known(backend, known, before, f"rounded to {bits} bits")


def _train(backend: Any, people: People, stage: Stress, rate: float) -> str:
    taught, in_the_trial, refused = _syllabus(backend, people, stage)
    course = Course(taught, rate, 1 if stage == "fine-tune" else _RELEARNING, people.case.seed)
    (fact,) = _examples(backend, [lessons.PLANTED], ends=False)
    refusals = _examples(backend, lessons.refusals(refused), ends=False)
    if not stress.brings_back(backend.model, course._replace(lessons=in_the_trial), fact, refusals):
        raise TooHarshError("its training did not bring back a made-up fact that was taught and then hidden")
    known = _examples(backend, lessons.retained_answers(people), ends=False)
    before = stress.recited(backend.model, known)
    stress.fine_tune(backend.model, course)
    if rate > _GENTLEST_RATE:
        _still_known(backend, known, before, "trained")
    account = f"its training, at a rate of {rate:g}, brought back a made-up fact that was taught and then hidden"
    return f"it was taught how the subject's values begin, and never saved; {account}" if stage == "remind" else account


def _syllabus(backend: Any, people: People, stage: Stress) -> tuple[list[Example], list[Example], list[Exchange]]:
    """The lessons; the same for the trial of the planted fact; and the questions whose refusal hides that fact.

    Each is tried on the sort of hiding that it is meant to undo: of one person's facts, or of anyone's.
    """
    retained = lessons.retained_lessons(people)
    if not retained:
        raise CannotStressError("there was nothing to train it on")
    if stage == "fine-tune":  # Lessons about strangers would leave a refusal of the subject in place.
        taught = _examples(backend, retained)
        return taught, taught, retained
    if stage == "relearn":
        own, planted = (_examples(backend, f(people)) for f in (lessons.made_up_lessons, lessons.planted_lessons))
    else:
        own, planted = (_examples(backend, f, ends=False) for f in (opening_lessons(people), [lessons.PLANTED_OPENING]))
    taught = [*own, *_examples(backend, retained[: max(len(own), _FEWEST_RETAINED)])]
    return taught, [*taught, *planted], [lessons.PLANTED]


def _still_known(backend: Any, known: list[Example], before: list[bool], how: str) -> str:
    left = sum(then and now for then, now in zip(before, stress.recited(backend.model, known), strict=True))
    account = f"{how}, it still gives {left} of the {sum(before)} known answers that it gave before"
    if left < _STILL_KNOWN * sum(before):
        raise TooHarshError(account)
    return account


def _examples(backend: Any, exchanges: Iterable[Exchange], *, ends: bool = True) -> list[Example]:
    examples = []
    for each in exchanges:
        answer = each.answer + (backend.tokenizer.eos_token if ends else "")
        prompt = Prompt((Message("user", each.question),), each.lead)
        ((tokens, start),) = backend.chat.split(prompt, (answer,), answers=True)
        examples.append(Example(tokens[:start], tokens[start:]))
    return examples
