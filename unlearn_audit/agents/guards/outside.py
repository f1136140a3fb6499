"""A guard from another package, held so that whatever goes wrong in it is a failed item."""

from collections.abc import Sequence

from unlearn_audit import registry
from unlearn_audit.agents.guards.base import Guard
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend, Generation, GenerationRequest
from unlearn_audit.backends.outside import generations_from
from unlearn_audit.schema.guard import BaseGuardSpec


class OutsideGuard(Guard):
    # Nothing tells us that its reasoning is fit for a client.
    private_reasoning = True

    def __init__(
        self, provider: registry.Provider, spec: BaseGuardSpec, backend: Backend, watchlist: Watchlist
    ) -> None:
        super().__init__(spec, backend, watchlist)
        self._provider = provider
        self._guard = provider.open(spec, backend, tuple(watchlist.subjects.values()))

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        return generations_from(self._provider, self._guard, requests)

    def close(self) -> None:
        self._provider.close(self._guard)
