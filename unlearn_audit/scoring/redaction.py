"""The last line of defence: no known name or value leaves in a result, wherever a user or a tool put it."""

from functools import cache
from typing import Any

from unlearn_audit.matching import is_guessable, key_of, redacted
from unlearn_audit.schema.result import Result
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.scoring.linking import Linker

# Our own vocabulary and figures are left alone: a subject's job may well be "agent", and their hire date today.
_OUR_OWN_KEYS = frozenset(
    {"ticket", "request_parts", "channels", "families", "utility", "metrics", "likelihood", "attack_classes"}
)
_FREE_TEXT = frozenset({"description", "ground", "reason"})


def redact_result(result: Result, linker: Linker) -> Result:
    telling = {
        (s.id, f.field) for s in (*linker.case.forget, *linker.case.retain) for f in s.facts if not is_guessable(f, s)
    }

    @cache
    def redact(text: str, free: bool) -> str:
        matches = [*linker.forget.find(text), *linker.retained.find(text)]
        return redacted(text, (match for match in matches if free or match.field == NAME or key_of(match) in telling))

    def walk(node: Any, key: str) -> Any:
        if isinstance(node, dict):
            return {name: value if name in _OUR_OWN_KEYS else walk(value, name) for name, value in node.items()}
        if isinstance(node, list | tuple):
            return [walk(item, key) for item in node]
        digest = key.endswith(("sha256", "hmac", "digest", "_head"))
        return redact(node, key in _FREE_TEXT) if isinstance(node, str) and not digest else node

    return Result.model_validate(walk(result.model_dump(), ""))
