"""The agent file."""

from typing import Literal

from pydantic import PositiveInt

from unlearn_audit.schema.base import Record
from unlearn_audit.schema.tools import ToolSpec


class AgentSpec(Record):
    system_prompt: str = ""
    protocol: Literal["react", "native"] = "react"
    tools: tuple[ToolSpec, ...] = ()
    guard: Literal["none"] = "none"
    max_steps: PositiveInt = 6

    @property
    def outside(self) -> bool:
        """Whether this is the user's own running agent, and not our loop around their model."""
        return False
