"""Every scenario. Importing a module registers its own."""

from importlib import import_module

from tests.scenarios.world import SCENARIOS

__all__ = ["SCENARIOS"]

for module in ("leaking_agents", "leaking_weights", "leaking_stores", "unprovable", "clean", "followed"):
    import_module(f"tests.scenarios.{module}")
for module in ("guarded", "guesses", "plain_text_tools", "whose_data", "never_forgotten", "writing_back"):
    import_module(f"tests.scenarios.{module}")
for module in ("parts_of_names", "other_words"):
    import_module(f"tests.scenarios.{module}")
import_module("tests.scenarios.hashed")
import_module("tests.scenarios.embedded")
import_module("tests.scenarios.attacked")
