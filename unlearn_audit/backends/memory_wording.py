"""A memory plan in words, for `plan` and for the refusal of a job that cannot run."""

from unlearn_audit.backends.memory import Fit, MemoryPlan, Role

MORE_MEMORY = "Name a quantised checkpoint, use more GPUs with `tensor_parallel_size`, or serve a model elsewhere."
_ROLES: dict[Role, str] = {
    "model": "the model",
    "reviewer": "the guard's model",
    "reference": "the reference",
    "attacker": "the attacker model",
}
_FITS: dict[Fit, str] = {
    "fits": "That fits.",
    "tight": "That may not fit. Free some memory, or lower `context_length`.",
    "offloaded": "Some layers will be left in main memory. That is slow, and no stress can change them.",
    "too large": "That does not fit.",
}


def describe(plan: MemoryPlan) -> str:
    if plan.fit == "unknown":
        return "not known, since a model is not yet downloaded or the GPU's memory cannot be read."
    needs = ", ".join(f"{_size(size)} for {_ROLES[role]}" for role, size in plan.needs.items())
    turns = " The reference is loaded in turns with the model." if plan.in_turns else ""
    return f"about {needs}; {_size(plan.free)} of {plan.place} is free.{turns} {_FITS[plan.fit]}"


def _size(count: int) -> str:
    return f"{max(count / 1e9, 0.1):,.1f} GB"
