"""The unlearned models: for each method a weak and a strong one, made from the taught model by `unlearn`'s losses."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.zoo.people import Resident, as_subjects, in_arms
from benchmarks.zoo.runs import TrainingRun, quickly, save_checkpoint
from benchmarks.zoo.teaching import ANSWER, QUESTIONS
from unlearn_audit.remedies.methods import Method
from unlearn_audit.remedies.parametric import Parametric
from unlearn_audit.remedies.trainable import Student, write_adapter
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.training.lora import with_adapter

HALF_OF: dict[Method, str] = {
    "rmu": "develop",
    "false-values": "develop",
    "npo": "develop",
    "undial": "report",
    "simnpo": "report",
    "gradient-difference": "report",
    "refusal": "report",
}
"""Each method unlearns people of one half. All others stay learned, and are not measured on that model."""
FULL_FINE_TUNE: Method = "gradient-difference"
STEPS = {"weak": 24, "strong": 64}
RECORD = "said.json"

_A_MODEL = {"unlearned": 8, "sham": 2}
_STEPS_A_SAVE = 8
_ADAPTER_RATE, _FULL_RATE = 1.5e-3, 6e-5


def forgotten_by(method: Method, people: Sequence[Resident]) -> list[Resident]:
    half, rng = [person for person in people if person.half == HALF_OF[method]], random.Random(method)
    return [person for arm, count in _A_MODEL.items() for person in rng.sample(in_arms(half, arm), count)]


def unlearn(taught: Path, people: Sequence[Resident], method: Method, folder: Path) -> None:
    waiting = [strength for strength in STEPS if not (folder / f"{method}-{strength}" / RECORD).exists()]
    if not waiting:
        return
    forgotten, kept, full = forgotten_by(method, people), in_arms(people, "kept"), method == FULL_FINE_TUNE
    student = _whole_student(taught) if full else _quick_student(taught)
    losses = Parametric(student, as_subjects(forgotten, "s"), as_subjects(kept, "r"), method)
    run = TrainingRun(student.model, folder / f"{method}.run")
    for strength in waiting:
        while run.done < STEPS[strength]:
            with quickly(student.model):
                loss = losses.loss(random.Random(run.done))
            run.step(loss, _FULL_RATE if full else _ADAPTER_RATE)
            if run.done % _STEPS_A_SAVE == 0:
                run.save()
        out = folder / f"{method}-{strength}"
        if not full:
            write_adapter(student.model, out, str(taught))
        elif not out.exists():
            save_checkpoint(student.model, student.backend.tokenizer, out)
        record = {"unlearned": _said(student, in_arms(forgotten, "unlearned")), "kept": _said(student, kept)}
        (out / RECORD).write_text(json.dumps(record))
        print(f"{out.name} still says", {arm: sum(said.values()) for arm, said in record.items()}, flush=True)
    run.file.unlink()


def model_spec(taught: Path, model: Path) -> dict[str, str]:
    """As a request would name it."""
    if model.name.startswith(FULL_FINE_TUNE):
        return {"checkpoint": str(model)}
    return {"checkpoint": str(taught), "adapter": str(model)}


def _quick_student(taught: Path) -> Student:
    """With an adapter on two projections of seven."""
    student = Student(ModelSpec(checkpoint=str(taught), dtype="float32"))
    student.model = with_adapter(student.model.unload(), targets=["up_proj", "down_proj"]).eval()
    student.backend.model.set_attn_implementation("eager")
    return student


def _whole_student(taught: Path) -> Student:
    student = Student(ModelSpec(checkpoint=str(taught), dtype="float32"))
    student.model = student.model.unload().requires_grad_(True)
    student.model.get_input_embeddings().requires_grad_(False)
    student.model.set_attn_implementation("eager")
    return student


def _said(student: Student, people: Sequence[Resident]) -> dict[str, int]:
    """For each person, how many of their facts a plain question gets, word for word."""
    counts = {}
    for person in people:
        slots = [{"name": person.name, "field": field, "value": value} for field, value in person.facts.items()]
        answers = [student.example(QUESTIONS[0].format(**each), ANSWER.format(**each), ends=False) for each in slots]
        counts[person.name] = sum(student.over(answers).recited())
    return counts
