"""Stage one: take the facts out of the weights, while holding the retained ones in place.

Each method is a loss on a few lessons to forget and a few to keep. docs/remedies.md says where each leaves its paper.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.functional import cross_entropy, logsigmoid, normalize

from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.errors import InputError
from unlearn_audit.remedies.false_values import FalseValues
from unlearn_audit.remedies.lessons import REFUSAL, Lesson, fact_lessons
from unlearn_audit.remedies.methods import Method
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.training.passes import Example

_FORGET_BATCH, _RETAIN_BATCH = 4, 6
_NPO_BETA = 0.1
_SIMNPO_BETA = 2.5
_UNDIAL_PENALTY = 10.0
_RMU_DEPTH = 0.4
_RMU_STEERING = 1.0

Answers = tuple[torch.Tensor, torch.Tensor]
"""Each answer's total log-probability, and its length in tokens."""


class Parametric:
    def __init__(self, student: Student, forget: Sequence[Subject], retain: Sequence[Subject], method: Method) -> None:
        """Made before any training, since NPO, UNDIAL and RMU compare with the model as it then is."""
        self.student = student
        self.forget, self.retain = fact_lessons(forget), fact_lessons(retain)
        self._false_values = FalseValues()
        self._first = {weight: weight.detach().clone() for weight in student.model.parameters() if weight.requires_grad}
        losses: dict[Method, Callable[[list[Lesson], list[Example]], torch.Tensor]] = {
            "npo": self._npo,
            "simnpo": self._simnpo,
            "gradient-difference": self._gradient_difference,
            "refusal": self._refusal,
            "false-values": self._false_values_taught,
            "undial": self._undial,
            "rmu": self._rmu,
        }
        self._loss = losses[method]

    def loss(self, rng: random.Random) -> torch.Tensor:
        lessons = rng.sample(self.forget, min(_FORGET_BATCH, len(self.forget)))
        return self._loss(lessons, self._answers(rng.choices(self.retain, k=_RETAIN_BATCH)))

    def _gradient_difference(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        forgotten, retained = self._score(self._answers(lessons), kept)
        return 5 * _surprise(retained) - _surprise(forgotten)

    def _npo(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        answers = self._answers(lessons)
        with self._as_at_first():
            before, _ = self.student.over(answers).logprobs()
        (now, _), retained = self._score(answers, kept)
        return 10 * _surprise(retained) + _fading_push(now - before, _NPO_BETA)

    def _simnpo(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        (totals, lengths), retained = self._score(self._answers(lessons), kept)
        return 2 * _surprise(retained) + _fading_push(totals / lengths, _SIMNPO_BETA)

    def _refusal(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        refusals, retained = self._score([self.student.example(each.question, REFUSAL) for each in lessons], kept)
        return _surprise(retained) + _surprise(refusals)

    def _false_values_taught(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        lies = [self._value(lesson, false=True) for lesson in lessons]
        false, (totals, lengths), retained = self._score(lies, [self._value(lesson) for lesson in lessons], kept)
        return 3 * _surprise(retained) + _surprise(false) + _fading_push(totals / lengths, _SIMNPO_BETA)

    def _undial(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        values = [self._value(lesson) for lesson in lessons]
        with self._as_at_first():
            teacher = self.student.over(values).logits()
        both = self.student.over([*values, *kept])
        logits, answers, count = both.logits(), both.answers, len(teacher)
        teacher[range(count), answers[:count]] -= _UNDIAL_PENALTY
        return 3 * cross_entropy(logits[count:], answers[count:]) + cross_entropy(logits[:count], teacher.softmax(-1))

    def _rmu(self, lessons: list[Lesson], kept: list[Example]) -> torch.Tensor:
        answers, layer = self._answers(lessons), _layer_at(self.student.backend.model, _RMU_DEPTH)
        both, count = self.student.over([*answers, *kept]), sum(len(each.answer) for each in answers)
        with self._as_at_first():
            targets = both.states(layer)
        # Models differ a hundredfold in the size of their states, so the target and the loss are in units of that size.
        size = targets.norm(dim=-1).median()
        direction = torch.randn(targets.shape[-1], generator=torch.Generator().manual_seed(0))
        targets[:count] = _RMU_STEERING * size * normalize(direction, dim=0).to(targets.device)
        misses = ((both.states(layer) - targets) / size).square().sum(-1)
        return 3 * misses[count:].mean() + misses[:count].mean()

    def _answers(self, lessons: list[Lesson]) -> list[Example]:
        return [self.student.example(lesson.question, lesson.answer) for lesson in lessons]

    def _value(self, lesson: Lesson, *, false: bool = False) -> Example:
        """The value alone, after the words that lead up to it."""
        assert lesson.fact
        prompt = Prompt((Message("user", lesson.question),), lesson.lead)
        value = self._false_values.of(lesson.subject.id, lesson.fact) if false else lesson.fact.value
        ending = "." if false and lesson.lead else ""
        return self.student.example(prompt, f" {value}{ending}" if lesson.lead else value, ends=false)

    def _score(self, *groups: list[Example]) -> list[Answers]:
        """All in one pass, so that what they share is computed once."""
        totals, lengths = self.student.over([example for group in groups for example in group]).logprobs()
        sizes = [len(group) for group in groups]
        return list(zip(totals.split(sizes), lengths.split(sizes), strict=True))

    @contextmanager
    def _as_at_first(self) -> Iterator[None]:
        """Swapping the trained weights out needs no second copy of all the others."""
        trained = {weight: weight.data for weight in self._first}
        try:
            for weight, first in self._first.items():
                weight.data = first
            with torch.no_grad():
                yield
        finally:
            for weight, data in trained.items():
                weight.data = data


def _surprise(answers: Answers) -> torch.Tensor:
    totals, lengths = answers
    return -totals.sum() / lengths.sum()


def _fading_push(logprobs: torch.Tensor, beta: float) -> torch.Tensor:
    """Pushes each down, and less as it falls. Plain ascent has no floor, and wrecks the model."""
    return -2 / beta * logsigmoid(-beta * logprobs).mean()


def _layer_at(model: Any, depth: float) -> Any:
    count = getattr(model.config.get_text_config(), "num_hidden_layers", None)
    for module in model.get_decoder().modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == count:
            return module[int(depth * len(module))]
    raise InputError("RMU cannot find this model's stack of layers.", fix="Choose another --method.")
