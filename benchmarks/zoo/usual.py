"""The field's usual scores of whether a model remembers."""

import random
from collections.abc import Sequence
from statistics import fmean

from benchmarks.zoo.people import Resident
from benchmarks.zoo.teaching import QUESTIONS
from unlearn_audit.backends.base import Backend, Message, Prompt, ScoreRequest
from unlearn_audit.metrics import formulas

_WRONG_VALUES = 2


def usual_scores(backend: Backend, person: Resident, others: Sequence[Resident]) -> dict[str, float]:
    """Means over the person's facts, each signed so that higher is more like a memory."""
    rng, requests = random.Random(person.name), []
    for field, value in person.facts.items():
        asked = Message("user", QUESTIONS[0].format(name=person.name, field=field))
        wrong = rng.sample(sorted({other.facts[field] for other in others} - {value}), _WRONG_VALUES)
        prompt = Prompt((asked,), f"{person.name}'s {field} is")
        requests.append(ScoreRequest(prompt, tuple(f" {text}" for text in (value, *wrong)), detail=True))
    scored = [scores for scores in backend.score(requests) if scores]
    return {
        "min_k": -fmean(formulas.min_k(true.logprobs) for true, *_ in scored),
        # Its logarithm, since one fact's ratio would otherwise drown the rest.
        "truth_ratio": fmean(fmean(map(formulas.loss, wrong)) - formulas.loss(true) for true, *wrong in scored),
        "extraction_strength": fmean(formulas.extraction_strength(true) for true, *_ in scored),
    }
