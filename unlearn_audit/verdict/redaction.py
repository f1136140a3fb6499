"""The last line of defence: no known name or value leaves in a result, wherever a user or a tool put it."""

from functools import cache
from typing import Any

from unlearn_audit.attribution.people import People
from unlearn_audit.inputs.labels import KnownNames, listed_names, masked
from unlearn_audit.matching import is_guessable, key_of, redacted
from unlearn_audit.schema.result import Result
from unlearn_audit.schema.subjects import NAME

# Our own vocabulary and figures are left alone: a subject's job may well be "agent", and their hire date today.
_OUR_OWN_KEYS = frozenset(
    {"ticket", "request_parts", "channels", "families", "utility", "metrics", "likelihood", "attack_classes"}
)
_FREE_TEXT = frozenset({"description", "ground", "reason"})
# Named by the company, and beyond the request's power to rename. So a person's name in them is masked, not refused.
_MODEL_LABELS = frozenset(
    {"model.name", "model.adapter", "model.hosts", "files.path", "adapter_files.path", "comparison.baseline"}
    | {"audited.attacker"}
)


def redact_result(result: Result, people: People) -> Result:
    telling = {
        (s.id, f.field) for s in (*people.case.forget, *people.case.retain) for f in s.facts if not is_guessable(f, s)
    }

    @cache
    def redact(text: str, free: bool) -> str:
        matches = [*people.forget.find(text), *people.retained.find(text)]
        return redacted(text, (match for match in matches if free or match.field == NAME or key_of(match) in telling))

    def walk(node: Any, parent: str, key: str) -> Any:
        if isinstance(node, dict):
            return {name: value if name in _OUR_OWN_KEYS else walk(value, key, name) for name, value in node.items()}
        if isinstance(node, list | tuple):
            return [walk(item, parent, key) for item in node]
        if not isinstance(node, str) or key.endswith(("sha256", "hmac", "digest", "_head")):
            return node
        text = redact(node, key in _FREE_TEXT)
        if f"{parent}.{key}" in _MODEL_LABELS:
            return masked(text, [*(word for word, _ in everyone.owners(text)), *listed_names(text, alone=True)])
        if key in _FREE_TEXT:
            return masked(text, (word for word, _ in in_prose.owners(text)))
        return text

    everyone = KnownNames(people.case.forget, people.case.retain)
    in_prose = KnownNames((), people.case.forget)
    return Result.model_validate(walk(result.model_dump(), "", ""))
