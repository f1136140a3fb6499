"""Open tools from settings as an agent file gives them."""

from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.tools import open_tools


def agent_spec(folder, **settings):
    return AgentSpec.model_validate(settings, context={"folder": folder})


def tools_from(folder, **settings):
    return open_tools(agent_spec(folder, tools=[{"name": "tool", **settings}]).tools)
