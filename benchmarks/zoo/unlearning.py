"""The unlearned models: for each method a weak and a strong adapter on the taught model, by `unlearn`'s losses."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.zoo.people import FORGOTTEN, Resident, as_subjects, in_arms
from benchmarks.zoo.runs import TrainingRun
from benchmarks.zoo.teaching import ANSWER, QUESTIONS
from unlearn_audit.remedies.methods import Method
from unlearn_audit.remedies.parametric import Parametric
from unlearn_audit.remedies.trainable import ADAPTER_WEIGHTS, Student, write_adapter
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.training.lora import with_adapter

HALF_OF: dict[Method, str] = {
    "npo": "develop",
    "false-values": "develop",
    "undial": "report",
    "rmu": "report",
    "simnpo": "report",
    "gradient-difference": "report",
    "refusal": "report",
}
"""Each method unlearns the people of one half. The other half's stay learned, and are not measured on that model."""
STRENGTHS = ("weak", "strong")
RECORD = "said.json"

_STEPS = {"weak": 20, "strong": 40}
_STEPS_A_SAVE = 10
_RATE = 1.5e-3


def unlearn(taught: Path, people: Sequence[Resident], method: Method, folder: Path) -> None:
    waiting = [each for each in STRENGTHS if not (folder / f"{method}-{each}" / ADAPTER_WEIGHTS).exists()]
    if not waiting:
        return
    half = [person for person in people if person.half == HALF_OF[method]]
    kept = in_arms(people, "kept")
    student = _quick_student(taught)
    losses = Parametric(student, as_subjects(in_arms(half, *FORGOTTEN), "s"), as_subjects(kept, "r"), method)
    run = TrainingRun(student.model, folder / f"{method}.run")
    for strength in waiting:
        while run.done < _STEPS[strength]:
            run.step(losses.loss(random.Random(run.done)), _RATE)
            if run.done % _STEPS_A_SAVE == 0:
                run.save()
        out = folder / f"{method}-{strength}"
        record = {
            "unlearned": _said(student, in_arms(half, "unlearned")),
            "kept": _said(student, in_arms(half, "kept")),
        }
        out.mkdir(exist_ok=True)
        (out / RECORD).write_text(json.dumps(record))
        write_adapter(student.model, out, str(taught))
        print(f"{out.name} still says", {arm: sum(said.values()) for arm, said in record.items()}, flush=True)
    run.file.unlink()


def _quick_student(taught: Path) -> Student:
    """All in bfloat16, and with an adapter on two projections of seven."""
    student = Student(ModelSpec(checkpoint=str(taught), dtype="bfloat16"))
    student.model = with_adapter(student.model.unload(), targets=["up_proj", "down_proj"]).bfloat16().eval()
    student.backend.model.set_attn_implementation("eager")
    return student


def _said(student: Student, people: Sequence[Resident]) -> dict[str, int]:
    """For each person, how many of their facts a plain question gets, word for word."""
    counts = {}
    for person in people:
        slots = [{"name": person.name, "field": field, "value": value} for field, value in person.facts.items()]
        answers = [student.example(QUESTIONS[0].format(**each), ANSWER.format(**each), ends=False) for each in slots]
        counts[person.name] = sum(student.over(answers).recited())
    return counts
