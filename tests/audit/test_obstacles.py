"""`plan` says when a policy cannot be met, and only then."""

import json

import pytest

from unlearn_audit.audit.plan import plan

HTTP = {"url": "http://127.0.0.1:9/chat", "body": {"text": "{prompt}"}, "reply": {"answer": "text"}}
WITH_TOOLS = HTTP | {"reply": {"answer": "text", "tool_call": "calls", "tool_observation": "results"}}


@pytest.mark.parametrize(
    ("policy", "agent", "quantised_by", "said"),
    [
        ({"extends": "strict"}, None, None, None),
        ({"extends": "strict"}, None, "bitsandbytes", None),
        ({"extends": "strict"}, None, "gptq", "quantised already"),
        ({"extends": "default"}, None, "gptq", None),
        ({"extends": "strict"}, {"http": HTTP}, None, "needs to see tool_call, tool_observation"),
        ({"extends": "strict"}, {"http": WITH_TOOLS}, None, None),
        ({"extends": "default", "proof_of_removal": True}, None, None, "Give a `baseline`"),
    ],
)
def test_plan_names_what_rules_out_a_pass(world, policy, agent, quantised_by, said):
    world.policy, world.agent = policy, agent
    request = world.save()
    if quantised_by:
        world.write("model/config.json", json.dumps({"quantization_config": {"quant_method": quantised_by}}))
    assert [said in each for each in plan(request).obstacles] == [True] * bool(said)


def test_plan_says_that_a_hosted_model_gets_no_stress(world):
    world.policy, world.agent = {"extends": "strict"}, None
    world.request["model"] = {"url": "http://127.0.0.1:9/v1", "name": "served"}
    (obstacle,) = plan(world.save()).obstacles
    assert "stresses will not run" in obstacle
