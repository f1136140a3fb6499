"""JSON Schemas for editors. Renew those in the repository with `python schemas/renew.py`."""

import json
from typing import Any

from pydantic import TypeAdapter

from unlearn_audit.inputs.forms import Person, PolicyFile, RequestFile
from unlearn_audit.schema.agent import AgentSpec

_FILES: dict[str, Any] = {
    "request": RequestFile,
    "agent": AgentSpec,
    "subjects": list[Person] | Person,
    "policy": PolicyFile,
}


def editor_schemas() -> dict[str, str]:
    """The text of each schema, by its file's name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | TypeAdapter(shape).json_schema(), indent=1) + "\n"
        for name, shape in _FILES.items()
    }
