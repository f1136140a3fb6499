"""Share this machine's memory between the models that an audit needs at one time.

A vLLM engine claims nearly a whole card unless it is told its share, and a second one then cannot start.
"""

import os
from dataclasses import dataclass
from math import floor, prod
from statistics import fmean
from typing import Literal

from pydantic import Field

from unlearn_audit.backends import backend_name, devices
from unlearn_audit.backends.devices import Device
from unlearn_audit.backends.sizes import size_of
from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Deployment

Role = Literal["model", "reviewer", "reference", "attacker"]
Lineup = dict[Role, ModelSpec]
Fit = Literal["fits", "tight", "offloaded", "too large", "unknown"]

_USABLE = 0.92
_ENGINE_BYTES = 2 << 30
"""What vLLM takes on each card for itself, and for a batch's activations."""
_SHARE = "gpu_memory_utilization"


class MemoryPlan(Record):
    place: Literal["GPU memory", "main memory"]
    free: int
    """In bytes, on the cards that these models can use."""
    needs: dict[Role, int] = Field(default={})
    fit: Fit
    """`tight`: the weights fit, and perhaps too little else."""
    in_turns: bool = False
    """Whether the reference fits only while the others are unloaded."""
    shares: dict[Role, float] = Field(default={})
    """Of each card, for the vLLM engines that would otherwise claim too much."""

    def within_share(self, role: Role, spec: ModelSpec) -> ModelSpec:
        if role not in self.shares:
            return spec
        return spec.model_copy(update={"backend": "vllm", "engine": spec.engine | {_SHARE: self.shares[role]}})


@dataclass(frozen=True)
class _Claim:
    """A model's bytes on the first card, which every engine uses."""

    weights: float
    total: float
    cards: int
    vllm: bool
    fixed: bool
    """Whether the request sets its share."""


def lineup_of(deployment: Deployment, reference: ModelSpec | None = None, attacker: ModelSpec | None = None) -> Lineup:
    guard = deployment.agent.guard if deployment.agent else None
    reviewer = guard.model if isinstance(guard, GuardSpec) else None
    named: dict[Role, ModelSpec | None] = {"model": deployment.model, "reviewer": reviewer, "reference": reference}
    lineup: Lineup = {role: spec for role, spec in named.items() if spec and deployment.model}
    return {**lineup, "attacker": attacker} if attacker else lineup


def may_take_turns(deployment: Deployment) -> bool:
    """The input-distortion guard holds on to the model's own layers, so its model cannot be unloaded."""
    return not (deployment.agent and deployment.agent.guard and deployment.agent.guard.name == "input-distortion")


def plan_memory(lineup: Lineup, *, may_swap: bool = True, offline: bool = False) -> MemoryPlan | None:
    """None if no model runs here. If `offline`, the size of a model that is not yet downloaded is unknown."""
    specs = list(lineup.values())
    local = {role: spec for at, (role, spec) in enumerate(lineup.items()) if not spec.remote and spec not in specs[:at]}
    if not local:
        return None
    gpus = devices.gpus()
    cards = gpus or (devices.main_memory(),)
    unknown = MemoryPlan(place="GPU memory" if gpus else "main memory", free=sum(c.free for c in cards), fit="unknown")
    if not gpus and devices.has_gpu() and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
        return unknown
    try:
        claims = {role: _claim(spec, cards, gpu=bool(gpus), offline=offline) for role, spec in local.items()}
    except InputError:  # Loading the model says what is wrong.
        return unknown
    used = cards[: max(claim.cards for claim in claims.values())]
    # vLLM takes the same from each card, and transformers takes what each has.
    typical = min if any(claim.vllm for claim in claims.values()) else fmean
    card = Device(int(typical([each.total for each in used])), int(typical([each.free for each in used])))
    room = card.free - (1 - _USABLE) * card.total if gpus else card.free * _USABLE
    turns = _turns(claims, room) if may_swap else [claims]
    return unknown.model_copy(
        update={
            "free": sum(each.free for each in used),
            "needs": {role: round(claim.total * claim.cards) for role, claim in claims.items()},
            "fit": _fit(turns, card, room, gpu=bool(gpus)),
            "in_turns": len(turns) > 1,
            "shares": {role: share for turn in turns for role, share in _shares(turn, card, room).items()},
        }
    )


def _claim(spec: ModelSpec, cards: tuple[Device, ...], *, gpu: bool, offline: bool) -> _Claim:
    vllm = backend_name(spec) == "vllm"
    size = size_of(spec, vllm=vllm, gpu=gpu, offline=offline)
    if not vllm:
        return _Claim(size.weights / len(cards), size.total / len(cards), len(cards), vllm=False, fixed=False)
    count = int(prod(_number(spec, key) or 1 for key in ("tensor_parallel_size", "pipeline_parallel_size")))
    elsewhere = _number(spec, "cpu_offload_gb") * 2**30
    total = _number(spec, _SHARE) * cards[0].total or size.total / count - elsewhere + _ENGINE_BYTES
    return _Claim(size.weights / count - elsewhere, total, count, vllm=True, fixed=_SHARE in spec.engine)


def _number(spec: ModelSpec, key: str) -> float:
    value = spec.engine.get(key)
    return value if isinstance(value, int | float) and value > 0 else 0


def _turns(claims: dict[Role, _Claim], room: float) -> list[dict[Role, _Claim]]:
    """A reviewer speaks at every step of the model, while a reference is needed only now and then."""
    others: dict[Role, _Claim] = {role: claim for role, claim in claims.items() if role != "reference"}
    if others and others != claims and sum(claim.total for claim in claims.values()) > room:
        return [others, {"reference": claims["reference"]}]
    return [claims]


def _fit(turns: list[dict[Role, _Claim]], card: Device, room: float, *, gpu: bool) -> Fit:
    def most(sizes: dict[Role, float]) -> float:
        return max(sum(sizes.get(role, 0) for role in turn) for turn in turns)

    claims = {role: claim for turn in turns for role, claim in turn.items()}
    # On a GPU, transformers leaves in main memory what does not fit.
    if most({role: claim.weights for role, claim in claims.items() if claim.vllm or not gpu}) > card.total:
        return "too large"
    if gpu and most({role: claim.weights for role, claim in claims.items()}) > room:
        return "tight" if all(claim.vllm for claim in claims.values()) else "offloaded"
    if most({role: claim.total for role, claim in claims.items()}) > room:
        return "tight"
    return "fits"


def _shares(turn: dict[Role, _Claim], card: Device, room: float) -> dict[Role, float]:
    """Each gets what it needs, and of the rest in proportion."""
    flexible = {role: claim for role, claim in turn.items() if not claim.fixed}
    left = room - sum(claim.total for claim in turn.values() if claim.fixed)
    wanted = sum(claim.total for claim in flexible.values())
    shares = {role: left * claim.total / wanted / card.total for role, claim in flexible.items() if claim.vllm}
    return {role: max(floor(share * 1000) / 1000, 0.01) for role, share in shares.items()}
