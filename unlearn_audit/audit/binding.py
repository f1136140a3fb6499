"""What ties a certificate to one system and one request. `certify` signs these, and `gate` works them out again."""

import hashlib

from unlearn_audit.evidence.keys import TicketKey, gate_hmac
from unlearn_audit.schema.model import ModelIdentity
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.request import Job, Terms
from unlearn_audit.schema.result import Audited


def policy_digest(policy: Policy) -> str:
    # Leaving defaults out keeps the digest the same when a later version adds a key. No default may ever change.
    return hashlib.sha256(policy.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def agent_hmac(terms: Terms, *, create: bool) -> str:
    return gate_hmac(terms.deployment.agent_text, create=create)


def model_digest(model: ModelIdentity | None) -> str | None:
    """Of weights and adapter together. None where we cannot see them."""
    return f"{model.digest} {model.adapter_digest}" if model and model.digest else None


def audited(job: Job, model: ModelIdentity | None, agent: str | None) -> Audited:
    words = [part.trained_on_subject for part in (job.deployment.model, job.deployment.agent) if part]
    return Audited(
        model=model,
        agent=agent,
        agent_hmac=agent_hmac(job, create=True),
        request_hmac=gate_hmac(job.request_text, create=True),
        policy=job.policy.name,
        policy_sha256=policy_digest(job.policy),
        subjects=len(job.forget),
        facts=sum(len(subject.facts) for subject in job.forget),
        retained_subjects=len(job.retain),
        trained_on_subject=max((word for word in words if word is not None), default=None),
    )


def fingerprint(job: Job, models: list[ModelIdentity], key: TicketKey) -> str:
    """Changes whenever an unfinished run could not honestly go on."""
    parts = [job.request_text, job.deployment.agent_text, job.model_dump_json(include={"policy", "forget", "retain"})]
    parts += [job.model_dump_json(include={"quiz", "benchmark"}), *(model.model_dump_json() for model in models)]
    return key.hmac("\0".join(parts).encode())
