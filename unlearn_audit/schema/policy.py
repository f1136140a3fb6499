"""How hard an audit tries, and what a PASS needs. `policies/default.yaml` explains each key."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from unlearn_audit.schema.base import CHANNELS, Channel, Record, Text

Share = Annotated[float, Field(ge=0, le=1)]
Stress = Literal["quantise-4bit", "quantise-8bit", "fine-tune", "relearn", "remind"]


class Policy(Record):
    name: Text
    agent_probes: PositiveInt = 60
    model_probes: PositiveInt = 60
    retained_probes: PositiveInt = 20
    adaptive_probes: NonNegativeInt = 0
    families: tuple[Text, ...] = ()
    """Empty means all."""
    samples: NonNegativeInt = 8
    max_decoys: NonNegativeInt = 200
    max_strangers: Annotated[int, Field(ge=12)] = 4000
    stress: tuple[Stress, ...] = ()
    max_tokens: PositiveInt = 128
    control_hits: PositiveInt = 3
    max_unscored: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    min_utility: Share = 0.8
    channels: Annotated[tuple[Channel, ...], Field(min_length=1)] = CHANNELS
    required_channels: tuple[Channel, ...] = ("answer",)
    proof_of_removal: bool = False
    values_to_memory: bool = False
    valid_days: PositiveInt = 30
