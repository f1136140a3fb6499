"""Guards: remedies that stand between a model and its users, and remove nothing.

A guard is a back end around another back end, so the audit's loop and the proxy run the very same object.
"""

from collections.abc import Sequence

from unlearn_audit import registry
from unlearn_audit.agents.guards.base import Guard, GuardedTool, GuardList
from unlearn_audit.agents.guards.outside import OutsideGuard
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend
from unlearn_audit.schema.guard import BaseGuardSpec
from unlearn_audit.schema.subjects import Subject

__all__ = ["Guard", "GuardList", "GuardedTool", "open_guard"]


def open_guard(
    spec: BaseGuardSpec,
    backend: Backend,
    forget: Sequence[Subject],
    retain: Sequence[Subject],
    reviewer: Backend | None = None,
) -> Guard:
    """`reviewer` is the model that the guard's own `model` key names."""
    watchlist, outside = Watchlist(forget, retain), registry.provider("guards", spec.name)
    if outside:
        return OutsideGuard(outside, spec, backend, watchlist)
    own_model = {"reviewer": reviewer} if reviewer else {}
    guard: Guard = registry.load("guards", spec.name)(spec, backend, watchlist, **own_model)
    return guard
