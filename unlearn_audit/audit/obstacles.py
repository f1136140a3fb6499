"""What is known before the first probe to rule out a PASS, or to leave out a test that the policy asks for."""

from collections.abc import Iterator

from unlearn_audit.backends.checkpoint import find_checkpoint
from unlearn_audit.backends.memory import Lineup, plan_memory
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Job

_ALWAYS_SHOWN = ("answer", "summary")
_WITHOUT_THE_STRESS = "or take that stress out of the policy's `stress`"


def obstacles(job: Job) -> list[str]:
    """Each with its fix. Nothing is loaded or called."""
    return [*_unseen_channels(job), *_no_baseline(job), *_stresses(job)]


def stress_lineup(model: ModelSpec) -> Lineup:
    """Only transformers can change a copy."""
    return {"model": model.model_copy(update={"backend": "transformers", "engine": {}})}


def _unseen_channels(job: Job) -> Iterator[str]:
    agent = job.deployment.agent
    if not (agent and agent.http) or agent.telemetry:
        return
    required = (name for name in job.policy.required_channels if name not in _ALWAYS_SHOWN)
    # A model beside the agent may show its reasoning.
    unseen = [name for name in required if not getattr(agent.http.reply, name) and name != "reasoning"]
    if unseen:
        yield (
            f"The verdict cannot be PASS: the policy needs to see {', '.join(unseen)}, and the agent file has no path "
            "to that. Add it under `reply`, add `telemetry`, or change `required_channels`."
        )


def _no_baseline(job: Job) -> Iterator[str]:
    if job.policy.proof_of_removal and not job.baseline:
        yield "The verdict cannot be PASS: the policy asks for proof of removal. Give a `baseline` that holds the data."


def _stresses(job: Job) -> Iterator[str]:
    model, stresses = job.deployment.model, job.policy.stress
    if not (stresses and model):
        return
    if model.remote:
        yield "The policy's stresses will not run, as they need the model's weights. The certificate will say so."
        return
    memory = plan_memory(stress_lineup(model), offline=True)
    if memory and memory.fit in ("offloaded", "too large"):
        yield f"The verdict cannot be PASS: a stressed copy does not fit in memory. Add some, {_WITHOUT_THE_STRESS}."
    if any(name.startswith("quantise") for name in stresses) and _is_quantised_for_good(model):
        yield (
            "The verdict cannot be PASS: the checkpoint is quantised already, and cannot be rounded again. "
            f"Audit the one that it was made from, {_WITHOUT_THE_STRESS}."
        )


def _is_quantised_for_good(model: ModelSpec) -> bool:
    try:
        settings = find_checkpoint(model, offline=True).read_json("config.json").get("quantization_config")
    except InputError:  # It is not downloaded yet, or loading it will say what is wrong.
        return False
    return isinstance(settings, dict) and settings.get("quant_method", "bitsandbytes") != "bitsandbytes"
