"""The request file, and the agent and policy files that it names."""

import json
import re
from pathlib import Path
from typing import Any, get_args

from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.forms import BaselineDeployment, PolicyFile, RequestFile, ShippedPolicy
from unlearn_audit.inputs.subjects import named_files
from unlearn_audit.inputs.validation import choices, validate
from unlearn_audit.resources import POLICIES
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.request import Deployment, Terms

SHIPPED_POLICIES = get_args(ShippedPolicy)
# Where the shipped policies once differed. A certificate that was signed then still opens the gate.
_EARLIER_EDITIONS: dict[str, list[dict[str, Any]]] = {
    "default": [{"adaptive_probes": 0}],
    "strict": [
        {"adaptive_probes": 0, "stress": ("quantise-4bit", "fine-tune", "relearn")},
        {"adaptive_probes": 0, "stress": ("quantise-4bit", "fine-tune")},
    ],
}


def load_terms(path: Path | str) -> Terms:
    """Reads a request with its agent and policy. It opens no subject file, and no store or tool source."""
    request = read_document(Path(path))
    return read_terms(request, validate(RequestFile, request), resolved(request["agent"]), need_model=True)


def resolved(node: Node) -> Node:
    """The settings that a key holds inline, or those of the file that it names."""
    if not isinstance(node.value, str):
        return node
    document = read_document(node.path())
    if document.value is None:
        raise document.error("The file is empty.", "Fill it in, or remove the key that names it.")
    return document


def read_terms(request: Node, form: RequestFile, agent: Node, *, need_model: bool) -> Terms:
    request["ticket"].refuse_cut()
    if not form.ticket.isprintable() or len(form.ticket) > 200:
        raise request["ticket"].error("The ticket id is not one short line.", "Use at most 200 printable characters.")
    deployment = _deployment(request, form.model, agent, need_model)
    policy, *earlier = _policy(request["policy"]) if "policy" in request.value else _editions("default")
    return Terms(
        ticket=form.ticket,
        claim=form.claim,
        deployment=deployment,
        policy=policy,
        earlier_policies=tuple(earlier),
        request_text=_canonical({key: value for key, value in request.value.items() if key != "letter"}),
        sides_in_files=tuple(side for side in ("forget", "retain") if named_files(request[side])),
    )


def read_baseline(node: Node, model: ModelSpec | None, agent: Node, *, need_model: bool) -> Path | Deployment | None:
    if node.value is None:
        return None
    if isinstance(node.value, str):
        return node.path()
    form = validate(BaselineDeployment, node)
    if not node.value:
        raise node.error("The baseline is empty.", "Give its `model`, its `agent` or both, or remove the key.")
    own_agent = resolved(node["agent"]) if "agent" in node.value else agent
    return _deployment(node, form.model if "model" in node.value else model, own_agent, need_model)


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _deployment(where: Node, model: ModelSpec | None, agent: Node, need_model: bool) -> Deployment:
    if isinstance(agent.value, dict):
        agent["system_prompt"].refuse_cut()
    spec = None if agent.value is None else validate(AgentSpec, agent)
    if need_model and model is None and not (spec and spec.outside):
        fix = "Add `model: {checkpoint: FOLDER_OR_HUB_ID}`. Only an outside agent needs none."
        raise where.error("The key `model` is missing.", fix)
    return Deployment(model=model, agent=spec, agent_text=_canonical(agent.value) if spec else "")


def _editions(name: str) -> list[Policy]:
    """Of a shipped policy. Today's comes first."""
    policy = _extended(validate(PolicyFile, read_document(POLICIES / f"{name}.yaml")), name)[0]
    return [policy, *(policy.model_copy(update=then) for then in _EARLIER_EDITIONS.get(name, []))]


def _extended(form: PolicyFile, name: str) -> list[Policy]:
    """On each edition of the policy that it extends."""
    bases = [edition.model_dump() for edition in _editions(form.extends)] if form.extends else [{}]
    own = form.model_dump(exclude={"extends"}, exclude_unset=True) | {"name": name}
    return [Policy(**base | own) for base in bases]


def _policy(node: Node) -> list[Policy]:
    """As it is today, and then as it was under earlier editions of the shipped policies."""
    if node.value in SHIPPED_POLICIES:
        return _editions(node.value)
    if isinstance(node.value, str) and re.fullmatch(r"\w{0,50}", node.value):
        fix = choices(node.value, SHIPPED_POLICIES) + " Or name a file, such as policy.yaml."
        raise node.error("No policy of this name is shipped.", fix)
    node = resolved(node)
    form = validate(PolicyFile, node)
    unnamed = f"custom (based on {form.extends})" if form.extends else "custom"
    policy, *earlier = _extended(form, form.name if "name" in form.model_fields_set else unnamed)
    letters = re.sub("[^a-z]", "", policy.name.lower())
    may_be_an_old_copy = "adaptive_probes" not in form.model_fields_set and not form.extends
    if letters in SHIPPED_POLICIES and policy not in _editions(letters)[: None if may_be_an_old_copy else 1]:
        problem = (
            "This policy has a shipped one's name but not its settings, which would mislead a certificate's reader."
        )
        raise node["name"].error(problem, "Give it a name of its own, or remove `name`.")
    return [policy, *earlier]
