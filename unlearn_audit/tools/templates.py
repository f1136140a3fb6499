"""Fill `{placeholders}` and `${ENVIRONMENT}` in one pass, so that a value is never read as a template."""

import json
import os
import re
import string
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from unlearn_audit.tools.failures import CallError

_SLOT = re.compile(r"\$\{(?P<variable>(?:\w|\{user\})+)\}|\{(?P<placeholder>\w+)\}")


def fill(template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def replacement(slot: re.Match[str]) -> str:
        if variable := slot["variable"]:
            secret = os.environ.get(variable.replace("{user}", values.get("user") or ""))
            if not secret:
                raise CallError(f"the environment variable {variable} is not set")
            return escape(secret)
        if slot["placeholder"] not in values:
            return slot[0]
        value = values[slot["placeholder"]]
        if value is None:
            return ""
        return escape(value if isinstance(value, str) else json.dumps(value))

    return _SLOT.sub(replacement, template)


def fill_json(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is one placeholder and nothing else takes the value's own type."""
    if isinstance(template, dict):
        return {key: fill_json(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_json(item, values) for item in template]
    if not isinstance(template, str):
        return template
    slot = _SLOT.fullmatch(template)
    return values[slot["placeholder"]] if slot and slot["placeholder"] in values else fill(template, values)


def fill_url(template: str, values: Mapping[str, Any]) -> str:
    # Left as it is, a value of ".." would climb the path.
    return fill(template, values, lambda text: quote(text, safe="") if text.strip(".") else "%2E" * len(text))


def fill_headers(templates: Mapping[str, str], values: Mapping[str, Any]) -> dict[str, str]:
    def escape(text: str) -> str:
        return quote(text.strip(), safe=string.punctuation + " ")

    return {name: fill(template, values, escape) for name, template in templates.items()}
