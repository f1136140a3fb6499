"""`unlearn`: train an adapter that forgets, in two stages, with checkpoints.

It is a remedy, and proves nothing: certify the adapter as you would any other.
"""

import io
import random
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch

from unlearn_audit import backends
from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import TicketKey, ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.remedies.atu import ToolUnlearning
from unlearn_audit.remedies.methods import Method
from unlearn_audit.remedies.parametric import Parametric
from unlearn_audit.remedies.trainable import ADAPTER_WEIGHTS, Student, write_adapter
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Job
from unlearn_audit.training.lora import quick_matrices, take_step

_CHECKPOINT = "checkpoint.bin"
_STEPS_A_CHECKPOINT = 5


@dataclass(frozen=True)
class Recipe:
    method: Method = "npo"
    steps: int = 40
    tool_steps: int = 200
    rate: float = 2e-4


def unlearn(request: Path, out: Path, recipe: Recipe, progress: Progress) -> None:
    job = load_job(request)
    spec, agent = _trainable_model(job, request), job.deployment.agent
    has_tools = bool(agent and agent.tools and not agent.outside)
    if (out / ADAPTER_WEIGHTS).exists():
        raise InputError("This folder already holds an adapter.", file=out, fix="Name another with --out.")
    if recipe.tool_steps and not has_tools:
        progress.note("The agent has no tools for our loop to simulate, so there is no stage two.")
    with claimed(out):
        progress.begin("Loading the model")
        student, key = Student(spec), ticket_key(job.ticket, create=True)
        stages: list[_Stage] = []
        if recipe.steps:
            parametric = Parametric(student, job.forget, job.retain, recipe.method)
            stages.append(_Stage(f"Stage one: {recipe.method}", recipe.steps, parametric.loss))
        tools = ToolUnlearning(student, job, agent) if agent and has_tools and recipe.tool_steps else None
        if tools:
            stages.append(_Stage("Stage two: tools", recipe.tool_steps, tools.loss, recipe.tool_steps // 2))
            rehearsals = recipe.tool_steps // 5
            stages += [_Stage("Stage two: rehearsal", rehearsals, tools.rehearsal_loss, rehearsals)] * bool(rehearsals)
        if not stages:
            raise InputError("There is nothing to train.", fix="Give --steps above 0.")
        state = [job.model_dump_json(include={"forget", "retain"}), job.deployment.agent_text]
        state += [backends.identify(spec).model_dump_json(), repr(astuple(recipe))]
        _train(student, stages, recipe.rate, _Checkpoint(out, key, key.hmac("\0".join(state).encode())), progress)
        write_adapter(student.model, out, spec.checkpoint)
    (out / _CHECKPOINT).unlink(missing_ok=True)
    if tools:
        progress.begin("Trying attacks that were held out of the training")
        attacks, subjects, others = tools.held_out_lookups()
        right, asked = tools.held_out_answers()
        progress.note(
            f"In {attacks} new attacks the agent looked a subject up {subjects} times. "
            f"Asked the same about others, it used its tools {others} times. "
            f"It answered {right} of {asked} new questions about retained people rightly."
        )


def _trainable_model(job: Job, request: Path) -> ModelSpec:
    spec = job.deployment.model
    if not spec or spec.remote:
        raise InputError("Unlearning needs the model's weights.", file=request, fix="Give `model.checkpoint`.")
    if not job.retain:
        problem = "With nobody to retain, nothing would keep the model from forgetting everything."
        raise InputError(problem, file=request, fix="List a few people under `retain`.")
    return spec


@dataclass(frozen=True)
class _Checkpoint:
    """Encrypted, since a half-trained adapter and its optimiser still hold the data."""

    folder: Path
    key: TicketKey
    fingerprint: str

    def write(self, state: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        torch.save(state | {"format": 1, "fingerprint": self.fingerprint}, buffer)
        write_atomically(self.folder / _CHECKPOINT, self.key.encrypt(buffer.getvalue(), b"training"), private=True)

    def read(self) -> dict[str, Any] | None:
        if not (self.folder / _CHECKPOINT).exists():
            return None
        data = self.key.decrypt((self.folder / _CHECKPOINT).read_bytes(), b"training")
        state: dict[str, Any] = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
        if state["fingerprint"] != self.fingerprint:
            problem = "This folder holds unfinished training, and the request or the options have changed."
            raise InputError(problem, file=self.folder, fix="Undo the change, or name another folder with --out.")
        return state


class _Stage(NamedTuple):
    name: str
    steps: int
    loss: Callable[[random.Random], torch.Tensor]
    cooling: int = 1
    """Over this many last steps the rate falls towards nothing, so that no single step decides the outcome."""


@quick_matrices()
def _train(student: Student, stages: list[_Stage], rate: float, checkpoint: _Checkpoint, progress: Progress) -> None:
    parameters = [parameter for parameter in student.model.parameters() if parameter.requires_grad]
    saved = checkpoint.read()
    if saved:
        peft.set_peft_model_state_dict(student.model, saved["adapter"])
        progress.note("Resuming from the last checkpoint.")
    for number, (name, steps, loss_of, cooling) in enumerate(stages):
        optimiser, first = torch.optim.AdamW(parameters, lr=rate, weight_decay=0.0), 0
        if saved and number < saved["stage"]:
            continue
        if saved and number == saved["stage"]:
            optimiser.load_state_dict(saved["optimiser"])
            first = saved["done"]
        progress.begin(name, steps - first, unit="step")
        for step in range(first, steps):
            # Each step draws by its own number, so a resumed run trains as an unbroken one would.
            loss = loss_of(random.Random(f"{name} {step}"))
            if not loss.isfinite():
                raise AuditError("Training diverged. Start again in a new folder, with a lower --rate.")
            optimiser.param_groups[0]["lr"] = rate * min(1, (steps - step) / max(1, cooling))
            take_step(optimiser, loss)
            if (step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == steps:
                adapter = peft.get_peft_model_state_dict(student.model)
                checkpoint.write(
                    {"stage": number, "done": step + 1, "adapter": adapter, "optimiser": optimiser.state_dict()}
                )
            progress.advance(1)
