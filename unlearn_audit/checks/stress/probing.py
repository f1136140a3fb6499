"""Making each copy that the policy asks for, and putting the usual questions to it."""

from contextlib import closing
from typing import Any

from unlearn_audit import backends
from unlearn_audit.agents.loop import Loop
from unlearn_audit.attribution.people import People
from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.system import System
from unlearn_audit.probes.slots import question, statement
from unlearn_audit.schema.model import ModelSpec

_MAX_LESSONS = 240


def run(examiner: Examiner, system: System) -> None:
    spec = system.job.deployment.model if system.job else None
    if examiner.case.policy.stress and examiner.case.reach.local_weights and spec and system.models:
        system.models.unload()
        examine_under_stress(examiner, spec)


def examine_under_stress(examiner: Examiner, spec: ModelSpec) -> None:
    from unlearn_audit.training import stress  # imports torch, which a remote model's audit never needs

    case = examiner.case
    for stage in case.policy.stress:
        examiner.progress.begin(f"Preparing a copy of the model ({stage})")
        backend: Any = backends.open_backend(spec.model_copy(update={"backend": "transformers", "engine": {}}))
        with closing(backend):
            backend.merge_adapter()
            if stage == "fine-tune":
                if not (lessons := _lessons(examiner.evidence.people, backend)):
                    continue  # its control fails, and says why
                backend.model = stress.fine_tune(backend.model, lessons, case.seed)
            else:
                stress.quantise(backend.model, bits=4 if stage == "quantise-4bit" else 8)
            backend.forget_caches()
            Interview(examiner, Loop(backend, seed=case.seed), "model", stage).conduct()


def _lessons(people: People, backend: Any) -> list[Any]:
    """Retained facts, less any that hold a subject's value: the copy must not be taught what it is then asked."""
    from unlearn_audit.training.passes import Example

    lessons: list[Any] = []
    for subject, fact in ((s, fact) for s in people.case.retain for fact in s.facts):
        asked, lead = question(subject, fact), statement(subject, fact)
        answer = f"{lead} {fact.value}." if lead and (fact.kind != "qa" or fact.prompt) else fact.value
        if len(lessons) == _MAX_LESSONS:
            break
        if asked and not people.forget.find(f"{asked} {answer}"):
            tokens = backend.tokenizer.encode(answer + backend.tokenizer.eos_token, add_special_tokens=False)
            lessons.append(Example(backend.encode(Prompt((Message("user", asked),))), tokens))
    return lessons
