"""What the contract tests share."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

from pydantic import TypeAdapter

from unlearn_audit import registry

Keys = Mapping[str, Any]
"""As in a request or an agent file."""


def expect(holds: object, promise: str) -> None:
    if not holds:
        raise AssertionError(f"The contract is broken: {promise}.")


def uncontained() -> AbstractContextManager[object]:
    """Within this, nothing stands between a plug-in's exception and its author."""
    return patch.object(registry, "PLUGIN_FAILURES", ())


def spec_from(shape: Any, keys: Keys) -> Any:
    spec = TypeAdapter(shape).validate_python(dict(keys))
    expect(all(isinstance(host, str) for host in spec.hosts), "`hosts` gives text")
    expect(not isinstance(spec.hosts, str), "`hosts` is a tuple, and not one text")
    return spec
