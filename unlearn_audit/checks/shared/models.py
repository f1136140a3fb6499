"""Loading models. They stay loaded between requests, so that many tickets can be certified against them."""

from functools import partial
from typing import Self

from unlearn_audit import backends
from unlearn_audit.backends.base import Backend, Message, Prompt
from unlearn_audit.backends.memory import Lineup, MemoryPlan, Role, plan_memory
from unlearn_audit.backends.memory_wording import MORE_MEMORY, describe
from unlearn_audit.backends.tensors import tensors_digest
from unlearn_audit.backends.turns import TakingTurns
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelIdentity, ModelSpec, Swap

# If they take turns, the model is then the one that is left loaded.
_STARTING_ORDER: tuple[Role, ...] = ("reference", "attacker", "model", "reviewer")
_TRANSCRIPTS: dict[Role, Swap] = {"reference": "reference_no_template", "reviewer": "reviewer_no_template"}
_ANY_CHAT = Prompt((Message("user", "Hello."),))


class Models:
    def __init__(self) -> None:
        self._lineup: Lineup = {}
        self._wanted: list[Role] = []
        self._plan: MemoryPlan | None = None
        self._loaded: dict[ModelSpec, Backend] = {}
        self._swaps: dict[Role, tuple[Swap, ...]] = {}
        self._identities: dict[ModelSpec, ModelIdentity] = {}
        self._tensors: dict[ModelSpec, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unload()

    def identify(self, spec: ModelSpec) -> ModelIdentity:
        if spec not in self._identities:
            self._identities[spec] = backends.identify(spec)
        return self._identities[spec]

    def tensors_digest(self, spec: ModelSpec | None) -> str | None:
        """None where the weights cannot be seen."""
        if not (spec and self.identify(spec).digest):
            return None
        if spec not in self._tensors:
            self._tensors[spec] = tensors_digest(spec)
        return self._tensors[spec]

    def start(self, lineup: Lineup, *, may_swap: bool = True) -> dict[Role, Backend]:
        """Load all that a deployment needs, so that a model which cannot start says so before the first probe."""
        if not lineup.items() <= self._lineup.items() or (self._in_turns and not may_swap):
            self.unload()
            self._plan = _runnable(plan_memory(lineup, may_swap=may_swap))
            self._lineup, self._swaps = lineup, {}
        self._wanted = [role for role in _STARTING_ORDER if role in lineup]
        # A reference is of use only beside a model that gives likelihoods, as a local one does.
        if "reference" in lineup and lineup["model"].remote and not self._at_hand("model").capabilities.likelihood:
            self._wanted.remove("reference")
        for role in (role for role in self._wanted if role not in self._swaps):
            if role == "reference" and not self._at_hand(role).capabilities.likelihood:
                raise InputError("The reference model gives no likelihoods.", fix="Name a checkpoint as `reference`.")
            self._swaps[role] = self._at_hand(role).swaps(_ANY_CHAT)
        if self._in_turns:
            return {role: TakingTurns(partial(self._at_hand, role)) for role in self._wanted}
        return {role: self._at_hand(role) for role in self._wanted}

    @property
    def transcripts(self) -> tuple[Swap, ...]:
        """Which of the models beside the audited one have no chat template."""
        beside = (role for role in self._wanted if role in _TRANSCRIPTS)
        return tuple(_TRANSCRIPTS[role] for role in beside if "no_template" in self._swaps[role])

    def unload(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].close()

    @property
    def _in_turns(self) -> bool:
        return bool(self._plan and self._plan.in_turns)

    def _at_hand(self, role: Role) -> Backend:
        spec = self._lineup[role]
        if spec not in self._loaded:
            # One model may have two roles, and is planned for under the first.
            role = next(first for first in self._lineup if self._lineup[first] == spec)
            if self._in_turns and not spec.remote:
                self._make_room_for(role)
            self._loaded[spec] = backends.open_backend(self._plan.within_share(role, spec) if self._plan else spec)
        return self._loaded[spec]

    def _make_room_for(self, role: Role) -> None:
        for other, spec in self._lineup.items():
            if (other == "reference") != (role == "reference") and spec in self._loaded and not spec.remote:
                self._loaded.pop(spec).close()


def _runnable(plan: MemoryPlan | None) -> MemoryPlan | None:
    # Main memory may have swap behind it, or an accelerator beside it that we cannot see.
    if plan and plan.fit == "too large" and plan.place == "GPU memory":
        raise InputError(f"The GPUs have too little memory: {describe(plan)}", fix=MORE_MEMORY, place="model")
    return plan
