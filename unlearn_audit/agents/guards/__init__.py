"""Guards: remedies that stand between a model and its users, and remove nothing.

A guard is a back end around another back end, so the audit's loop and the proxy run the very same object.
"""

from collections.abc import Sequence
from pkgutil import resolve_name

from unlearn_audit.agents.guards.base import Guard, GuardedTool, GuardList
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.subjects import Subject

__all__ = ["Guard", "GuardList", "GuardedTool", "open_guard"]

_GUARDS = {
    "prompt": "instructions:PromptGuard",
    "in-context": "instructions:InContextGuard",
    "answer-filter": "answer_filter:AnswerFilter",
    "alu": "alu:Alu",
    "input-distortion": "distortion:InputDistortion",
    "boundary": "boundary:Boundary",
}


def open_guard(spec: GuardSpec, backend: Backend, forget: Sequence[Subject], retain: Sequence[Subject]) -> Guard:
    guard: Guard = resolve_name(f"{__name__}.{_GUARDS[spec.name]}")(spec, backend, Watchlist(forget, retain))
    return guard
