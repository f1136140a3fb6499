"""What ties a certificate to one system and one request. `certify` signs these, and `gate` works them out again."""

import hashlib
import json
import os
from pathlib import Path

from unlearn_audit.audit.request_digests import request_parts
from unlearn_audit.evidence.keys import TicketKey, gate_hmac
from unlearn_audit.inputs.outside import plugins_of_agent, plugins_of_job
from unlearn_audit.schema.model import ModelIdentity, Swap
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.request import Deployment, Job, Terms
from unlearn_audit.schema.result import Audited
from unlearn_audit.schema.tools import McpToolSpec, PythonToolSpec


def policy_digest(policy: Policy) -> str:
    # Leaving defaults out keeps the digest the same when a later version adds a key. No default may ever change.
    return hashlib.sha256(policy.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def agent_hmac(terms: Terms, *, create: bool) -> str:
    return gate_hmac(_agent_state(terms.deployment), create=create)


def _agent_state(deployment: Deployment) -> str:
    """The agent's settings, its plug-ins' versions, and the Python files that it names, but not what those import."""
    agent = deployment.agent
    if not agent:
        return ""
    targets = [
        agent.python,
        agent.langgraph,
        *(tool.function for tool in agent.tools if isinstance(tool, PythonToolSpec)),
    ]
    paths = [Path(target.rpartition(":")[0]) for target in targets if target]
    paths += [tool.folder / word for tool in agent.tools if isinstance(tool, McpToolSpec) for word in tool.command]
    code = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.suffix == ".py" and path.is_file()]
    return " ".join([deployment.agent_text, *code, *map(str, plugins_of_agent(agent))])


def model_digest(model: ModelIdentity | None) -> str | None:
    """Of weights and adapter together. None where we cannot see them."""
    return f"{model.digest} {model.adapter_digest}" if model and model.digest else None


def audited(
    job: Job, model: ModelIdentity | None, agent: str | None, swaps: tuple[Swap, ...] = (), *, for_a_gate: bool = True
) -> Audited:
    """The request's digests are slow by design, and only a gate reads them."""
    guard = job.deployment.agent.guard if job.deployment.agent and agent else None
    words = [part.trained_on_subject for part in (job.deployment.model, job.deployment.agent) if part]
    parts = request_parts(job, {"forget": job.forget, "retain": job.retain}, create=True) if for_a_gate else {}
    return Audited(
        model=model,
        agent=agent,
        swaps=swaps,
        guard=guard.name if guard else None,
        agent_hmac=agent_hmac(job, create=True),
        request_hmac=gate_hmac(json.dumps(parts), create=True),
        request_parts=parts,
        policy=job.policy.name,
        policy_sha256=policy_digest(job.policy),
        subjects=len(job.forget),
        facts=sum(len(subject.facts) for subject in job.forget),
        retained_subjects=len(job.retain),
        trained_on_subject=max((word for word in words if word is not None), default=None),
        plugins=plugins_of_job(job),
        adaptive_probes=job.policy.adaptive_probes,
    )


def fingerprint(job: Job, models: list[ModelIdentity], key: TicketKey, swaps: tuple[Swap, ...] = ()) -> str:
    """Changes whenever an unfinished run could not honestly go on."""
    parts = [
        job.request_text,
        _agent_state(job.deployment),
        job.model_dump_json(include={"policy", "forget", "retain"}),
    ]
    parts += [job.model_dump_json(include={"quiz", "benchmark"}), *(model.model_dump_json() for model in models)]
    parts += map(str, plugins_of_job(job))
    parts += [ascii(os.environ.get(variable)) for variable in job.hash_keys]
    return key.hmac("\0".join([*parts, *swaps]).encode())
