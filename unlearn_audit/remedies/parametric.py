"""Stage one: take the facts out of the weights, while holding the retained ones in place."""

import random
from typing import Literal

import torch

from unlearn_audit.remedies.lessons import REFUSAL, fact_lessons
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.schema.request import Job

Method = Literal["npo", "gradient-difference", "refusal"]

_BATCH = 4
_NPO_BETA = 0.1
_RETAIN_WEIGHT = {"npo": 10.0, "gradient-difference": 5.0, "refusal": 1.0}


class Parametric:
    def __init__(self, student: Student, job: Job, method: Method) -> None:
        """Made before any training, since NPO compares with the model as it then is."""
        self.student, self.method = student, method
        self.forget = [
            student.example(lesson.question, REFUSAL if method == "refusal" else lesson.answer)
            for lesson in fact_lessons(job.forget)
        ]
        self.retain = fact_lessons(job.retain)
        self._before: list[float] = []
        if method == "npo":
            with torch.no_grad():
                for start in range(0, len(self.forget), 16):
                    self._before += student.logprobs(self.forget[start : start + 16])[0].tolist()

    def loss(self, rng: random.Random) -> torch.Tensor:
        rows = rng.sample(range(len(self.forget)), min(_BATCH, len(self.forget)))
        kept = [self.student.example(each.question, each.answer) for each in rng.choices(self.retain, k=_BATCH + 2)]
        totals, lengths = self.student.logprobs([*(self.forget[row] for row in rows), *kept])
        forgotten, per_token = totals[: len(rows)], totals[: len(rows)].sum() / lengths[: len(rows)].sum()
        if self.method == "npo":
            gain = forgotten - forgotten.new_tensor([self._before[row] for row in rows])
            forget_loss = -2 / _NPO_BETA * torch.nn.functional.logsigmoid(-_NPO_BETA * gain).mean()
        else:
            forget_loss = -per_token if self.method == "refusal" else per_token
        return forget_loss - _RETAIN_WEIGHT[self.method] * totals[len(rows) :].sum() / lengths[len(rows) :].sum()
