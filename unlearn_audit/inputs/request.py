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
    return Terms(
        ticket=form.ticket,
        claim=form.claim,
        deployment=_deployment(request, form.model, agent, need_model),
        policy=_policy(request["policy"]) if "policy" in request.value else _shipped_policy("default"),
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


def _shipped_policy(name: str) -> Policy:
    return _extended(validate(PolicyFile, read_document(POLICIES / f"{name}.yaml")), name)


def _extended(form: PolicyFile, name: str) -> Policy:
    base = _shipped_policy(form.extends).model_dump() if form.extends else {}
    return Policy(**base | form.model_dump(exclude={"extends"}, exclude_unset=True) | {"name": name})


def _policy(node: Node) -> Policy:
    if node.value in SHIPPED_POLICIES:
        return _shipped_policy(node.value)
    if isinstance(node.value, str) and re.fullmatch(r"\w{0,50}", node.value):
        fix = choices(node.value, SHIPPED_POLICIES) + " Or name a file, such as policy.yaml."
        raise node.error("No policy of this name is shipped.", fix)
    node = resolved(node)
    form = validate(PolicyFile, node)
    unnamed = f"custom (based on {form.extends})" if form.extends else "custom"
    policy = _extended(form, form.name if "name" in form.model_fields_set else unnamed)
    letters = re.sub("[^a-z]", "", policy.name.lower())
    if letters in SHIPPED_POLICIES and policy != _shipped_policy(letters):
        problem = (
            "This policy has a shipped one's name but not its settings, which would mislead a certificate's reader."
        )
        raise node["name"].error(problem, "Give it a name of its own, or remove `name`.")
    return policy
