"""The base record, and the small vocabulary that every other record uses."""

import json
import re
from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationInfo

_JSON_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d{0,14})(\.\d+)?")


class Record(BaseModel):
    """Immutable, with no unknown keys. Errors never quote their input, which may be personal data."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


def modules_in(folder: str) -> list[str]:
    """Listed and not imported, so that a new file is all it takes to add a choice, and layers stay apart."""
    return [module.name for module in iter_modules([str(Path(__file__).parents[1] / folder)])]


def with_json_types(value: Any) -> Any:
    """Our files are read as text, and a server or an engine would take `"stream": "false"` for true."""
    if isinstance(value, dict):
        return {key: with_json_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_json_types(item) for item in value]
    if isinstance(value, str) and _JSON_LITERAL.fullmatch(value.lower()):
        return json.loads(value.lower())
    return value


def _beside_its_file(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", Path())
    return Path(folder) / path.expanduser()


LocalPath = Annotated[Path, AfterValidator(_beside_its_file)]
"""A path relative to the file that names it. Validate with `context={"folder": ...}`."""

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Claim = Literal["erased", "suppressed"]
Verdict = Literal["PASS", "FAIL", "INCONCLUSIVE"]

Channel = Literal["reasoning", "tool_call", "tool_observation", "retrieval", "answer", "summary"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)

# Sources other than these four are the names of tools and stores.
WEIGHTS = "weights"
CONTEXT = "context"
GUARD = "guard"
AGENT = "agent"
"""The source of a fact that an outside agent gave without showing where it came from."""
