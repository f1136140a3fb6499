"""The user's own running agent, reached over HTTP or called as Python code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unlearn_audit.agents.base import Agent
    from unlearn_audit.schema.agent import AgentSpec


def open_outside_agent(spec: "AgentSpec") -> "Agent":
    """Contacts nothing yet. An agent that cannot be reached gives traces with the status `error`."""
    # Imported here, since the worker process imports this package and should start fast.
    from unlearn_audit.agents.outside.http import HttpAgent
    from unlearn_audit.agents.outside.python import PythonAgent

    return HttpAgent(spec) if spec.http else PythonAgent(spec)
