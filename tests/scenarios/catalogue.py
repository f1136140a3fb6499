"""Every scenario. Importing a module registers its own."""

from tests.scenarios import clean, guarded, leaking_agents, leaking_stores, leaking_weights, unprovable  # noqa: F401
from tests.scenarios.world import SCENARIOS

__all__ = ["SCENARIOS"]
