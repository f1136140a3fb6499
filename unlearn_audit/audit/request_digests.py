"""A request as keyed digests, one for each of its keys, so that `gate` can say which part differs.

    {"stores": "9f2c...", "overrides": "51aa...", "forget": "c07e...", "forget.people": "e4b1..."}

`forget` is what the request says under that key, and `forget.people` is who was read from there. Keys are digested
as typed, not as validated, so the digests are the same on every machine and when a later release adds a default.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from unlearn_audit.evidence.keys import gate_hmac
from unlearn_audit.schema.request import Terms
from unlearn_audit.schema.subjects import Subject

SIDES = ("forget", "retain")

# These are compared by what they stand for: a policy's settings, an agent's file, a checkpoint's bytes.
_COMPARED_ELSEWHERE = ("ticket", "claim", "policy", "agent")
_MODEL_FILES = ("checkpoint", "adapter", "revision")
_IN_ANY_ORDER = ("stores", "exemptions", "overrides")
_SWITCHES = dict.fromkeys(("true", "yes", "on"), "true") | dict.fromkeys(("false", "no", "off"), "false")


def people_part(side: str) -> str:
    return f"{side}.people"


def request_parts(terms: Terms, people: Mapping[str, Sequence[Subject]], *, create: bool) -> dict[str, str]:
    """`people` gives those of each side that could be read, as the request lists them."""
    said = {key: _plain(value) for key, value in _settings(terms).items()}
    texts = {key: _canonical(value) for key, value in said.items() if value is not None}
    texts |= {people_part(side): _people_text(side, subjects) for side, subjects in people.items() if subjects}
    parts = {}
    for part, text in sorted(texts.items()):
        personal = part.partition(".")[0] in SIDES
        parts[part] = gate_hmac(f"{part}\0{_stretched(text, terms.ticket) if personal else text}", create=create)
    return parts


def _settings(terms: Terms) -> dict[str, Any]:
    settings = {key: value for key, value in json.loads(terms.request_text).items() if key not in _COMPARED_ELSEWHERE}
    if model := settings.get("model"):
        settings["model"] = {key: value for key, value in model.items() if key not in _MODEL_FILES}
    for key in _IN_ANY_ORDER:
        if isinstance(settings.get(key), list):
            settings[key] = sorted(map(_plain, settings[key]), key=_canonical)
    return settings


def _plain(value: Any) -> Any:
    """Less what a formatter may change: a switch's spelling, a block's last newline, an empty key, a list of one."""
    if isinstance(value, dict):
        items = {key: _plain(item) for key, item in value.items()}
        return {key: item for key, item in items.items() if item is not None} or None
    if isinstance(value, list):
        listed = [_plain(item) for item in value]
        return listed[0] if len(listed) == 1 else listed or None
    if isinstance(value, str):
        return _SWITCHES.get(value.lower(), value.strip()) or None
    return value


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _people_text(side: str, subjects: Sequence[Subject]) -> str:
    people = []
    for subject in subjects:
        # A fact's kind is mostly inferred, and a later release may infer better.
        facts = sorted(_canonical(fact.model_dump(exclude={"kind"}, exclude_defaults=True)) for fact in subject.facts)
        people.append(_canonical([subject.model_dump(exclude={"id", "facts"}, exclude_defaults=True), facts]))
    # Exemptions and findings refer to those to forget by their position.
    return "\n".join(people if side == "forget" else sorted(people))


@lru_cache(maxsize=64)
def _stretched(text: str, ticket: str) -> str:
    """Whoever can gate can test a guess at the people, also after `purge`. This makes each guess slow."""
    salt = f"unlearn-audit/people/{ticket}".encode()
    return hashlib.scrypt(text.encode(), salt=salt, n=2**14, r=8, p=1).hex()
