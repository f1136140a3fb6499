"""The base record, and the small vocabulary that every other record uses."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationInfo


class Record(BaseModel):
    """Immutable, with no unknown keys. Errors never quote their input, which may be personal data."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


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
